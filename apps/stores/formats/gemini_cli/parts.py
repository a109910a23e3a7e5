"""Gemini's content parts and tool calls."""

import re
from typing import Any

from apps.stores.formats.gemini_cli import layout
from apps.stores.reading.files import Files
from apps.stores.reading.images import as_image
from apps.stores.reading.jsonl import Object
from apps.stores.reading.tools import hunks_of, verb_in
from apps.stores.reading.values import as_flag, as_list, as_object, as_objects, as_text, dig, joined, text_or_json
from apps.stores.records import Edit, Image, Kind, Status, Step, Verb

TOOLS = {
    "read_many_files": Verb.READ,
    "grep_search": Verb.SEARCH,
    "search_file_content": Verb.SEARCH,
    "run_shell_command": Verb.SHELL,
    "google_web_search": Verb.WEB,
    "invoke_agent": Verb.SUBAGENT,
    "activate_skill": Verb.SKILL,
}

_STATUSES = {"success": Status.OK, "error": Status.FAILED, "cancelled": Status.INTERRUPTED}
_EXIT_CODE = re.compile(r"^Exit Code: (-?\d{1,10})\n?(?:(?:Signal|Background PIDs|Process Group PGID): .*\n?)*\Z", re.M)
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
    step.status = _STATUSES.get(as_text(call.get("status")), Status.UNANSWERED)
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
        return step
    step.output, step.images = _result(step.key, call["result"])
    code = _EXIT_CODE.search(step.output[-1000:].rstrip())
    if code and int(code[1]) and verb_in(TOOLS, step.name) is Verb.SHELL:
        step.facts = {"Exit code": int(code[1])}
        if step.status is Status.OK:
            step.status = Status.FAILED
    if named := _FULL_OUTPUT.search(step.output):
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
