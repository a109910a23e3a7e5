"""Gemini's content parts and tool calls."""

import re
from typing import Any

from apps.stores.formats.gemini_cli import layout, outcomes
from apps.stores.reading.files import Files
from apps.stores.reading.images import as_image
from apps.stores.reading.jsonl import Object
from apps.stores.reading.tools import hunks_of, verb_in
from apps.stores.reading.values import as_flag, as_list, as_object, as_objects, as_text, dig, joined, text_or_json
from apps.stores.records import Edit, Image, Kind, Step, Verb

TOOLS = {
    "read_many_files": Verb.READ,
    "grep_search": Verb.SEARCH,
    "search_file_content": Verb.SEARCH,
    "run_shell_command": Verb.SHELL,
    "google_web_search": Verb.WEB,
    "invoke_agent": Verb.SUBAGENT,
    "delegate_to_agent": Verb.SUBAGENT,
    "codebase_investigator": Verb.SUBAGENT,
    "activate_skill": Verb.SKILL,
    "ask_user": Verb.QUESTION,
    "exit_plan_mode": Verb.PLAN,
    "write_todos": Verb.TODO,
}

LONGEST_COMMAND_MS = 3_600_000  # Gemini CLI ends only a command that falls silent, so this limit is ours.

_FULL_OUTPUT = re.compile(r"For full output see: ([^\n]+)")
_MCP_LABEL = re.compile(r"(\S+) \((.+) MCP Server\)")


def text_and_images(content: Any, *, thoughts: bool = False) -> tuple[str, list[Image]]:
    texts = []
    images = []
    for each in as_list(content) or [content]:
        part = {"text": each} if isinstance(each, str) else as_object(each)
        if bool(as_flag(part.get("thought"))) != thoughts:
            continue
        data = as_object(part.get("inlineData") or part.get("fileData"))
        if image := as_image(data.get("mimeType"), data.get("data")):
            images.append(image)
        elif data:
            texts.append(f"[File: {as_text(data.get('fileUri') or data.get('mimeType'))}]")
        elif text := as_text(part.get("text")):
            texts.append(text)
    return "\n".join(texts), images


def call_step(call: Object, path: str, files: Files) -> Step:
    step = Step(as_text(call.get("id")), Kind.CALL, name=as_text(call.get("name")), arguments=call.get("args"))
    step.subagent = as_text(call.get("agentId"))
    if label := _MCP_LABEL.fullmatch(as_text(call.get("displayName"))):
        step.name = f"mcp__{label[2]}__{label[1]}"
    display = as_object(call.get("resultDisplay"))
    edited = as_text(dig(step.arguments, "file_path") or display.get("filePath"))
    hunks = hunks_of(as_text(display.get("fileDiff")))
    if edited and hunks:
        step.edits = [Edit(edited, hunks)]
    if call.get("result") is None:
        step.output = as_text(call.get("resultDisplay")) or None
    else:
        step.output, step.images = _result(step.key, call["result"])
    verb = verb_in(TOOLS, step.name)
    outcomes.set_outcome(step, verb, as_text(call.get("status")))
    if verb is Verb.SHELL:
        step.time_limit_ms = LONGEST_COMMAND_MS
    if named := _FULL_OUTPUT.search(step.output or ""):
        whole = layout.full_output(path, named[1].strip(), files)
        if whole is not None:
            step.output = whole
    return step


def _result(call_id: str, result: Any) -> tuple[str, list[Image]]:
    """Return one call's text and images. After a resume, its result holds the responses of its whole batch."""
    responses = [as_object(part["functionResponse"]) for part in as_objects(result) if "functionResponse" in part]
    if len(responses) > 1:
        responses = [response for response in responses if response.get("id") in (call_id, None)]
    text, images = text_and_images(result)
    texts = []
    for response in responses:
        body = as_object(response.get("response"))
        otherwise = "" if "output" in body else body
        shown = text_or_json(body.get("output") or body.get("error") or otherwise)
        texts.append(shown.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>"))
        images += text_and_images(response.get("parts"))[1]
    return joined("\n", *texts, text), images
