"""Codex's tool calls. There is no error flag: the outcome is spread over the output's text and several events."""

import re
from typing import Any

import msgspec

from apps.stores.formats.codex.messages import text_and_images
from apps.stores.reading.jsonl import Object, value_or_text
from apps.stores.reading.tools import APPLY_PATCH, command_line, hunk_between, hunks_of, patch_edits, verb_in
from apps.stores.reading.values import as_count, as_flag, as_image, as_object, as_text, elapsed
from apps.stores.records import Edit, Status, Step, Verb

TOOLS = {
    "view_image": Verb.READ,
    "grep_files": Verb.SEARCH,
    "tool_search": Verb.SEARCH,
    "shell_command": Verb.SHELL,
    "local_shell": Verb.SHELL,
    "unified_exec": Verb.SHELL,
    "write_stdin": Verb.SHELL,
    "container.exec": Verb.SHELL,
    "spawn_agent": Verb.SUBAGENT,
}
SCRIPTED = {"CommandExecution": "exec_command", "FileChange": "apply_patch", "McpToolCall": "mcp"}
SELF_CONTAINED = ("web_search_call", "image_generation_call")  # No output item follows.

_HEADER = re.compile(
    r"(?:(?:Chunk ID|Wall time|Process|Exit code|Original token|Total output|Script)\b[^\n]*\n){1,8}Output:(?:\n|$)"
)
_EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d{1,10})", re.MULTILINE)
_WALL_TIME = re.compile(r"^Wall time:? ([\d.]+) s", re.MULTILINE)
_FAILURES = ("apply_patch verification failed", "Script failed")


def describe_call(call: Step, item: Object) -> None:
    kind, namespace = as_text(item.get("type")), as_text(item.get("namespace"))
    call.name = as_text(item.get("name")) or kind.removesuffix("_call")
    if namespace.startswith("mcp__") and not call.name.startswith("mcp__"):
        call.name = f"{namespace.rstrip('_')}__{call.name.lstrip('_')}"
    arguments = item.get("arguments")
    call.arguments = value_or_text(arguments) if isinstance(arguments, str) else arguments
    if call.arguments is None:
        call.arguments = item.get("input") or item.get("action") or item.get("revised_prompt")
    call.status = Status.UNANSWERED
    if verb_in(TOOLS, call.name) is Verb.SHELL:
        call.edits = patch_in_command(call.arguments)
    if kind in SELF_CONTAINED:
        call.status = Status.FAILED if item.get("status") == "failed" else Status.OK
        call.images = [image] if (image := as_image("image/png", item.get("result"))) else []


def patch_in_command(arguments: Any) -> list[Edit]:
    """Return the edits of a shell call that runs `apply_patch`, which is how some models are taught to edit."""
    fields = as_object(arguments)
    command = command_line(fields.get("command") or fields.get("cmd") or fields.get("chars") or as_text(arguments))
    if not APPLY_PATCH.match(command):
        return []
    patch, _, _ = command.partition("\n*** End Patch")
    return patch_edits(patch)


def apply_output(call: Step, item: Object, at: int | None) -> None:
    output = item.get("output", item.get("tools"))
    text, call.images = text_and_images(output)
    if output and not (text or call.images):
        text = msgspec.json.encode(output).decode()
    failed, duration_ms = text.startswith(_FAILURES), None
    document = as_object(value_or_text(text)) if text.startswith("{") else {}
    if "output" in document and (metadata := as_object(document.get("metadata"))):
        text, duration_ms = as_text(document["output"]), as_count(metadata.get("duration_seconds"), 1000)
        failed = _note_exit_code(call, metadata.get("exit_code"))
    elif header := _HEADER.match(text):
        code, wall_time = _EXIT_CODE.search(header[0]), _WALL_TIME.search(header[0])
        failed |= _note_exit_code(call, code and code[1])
        duration_ms = as_count(wall_time[1], 1000) if wall_time else None
        # A header that says "running" names the process, which later calls refer to.
        text = text if "running" in header[0] else text[header.end() :]
    if verb_in(TOOLS, call.name) is Verb.SUBAGENT:
        call.subagent = call.subagent or as_text(document.get("agent_id"))
    call.output = text
    if call.status is not Status.FAILED:
        interrupted = text.startswith("aborted by user")
        call.status = Status.FAILED if failed else Status.INTERRUPTED if interrupted else Status.OK
    if call.duration_ms is None:
        call.derived = duration_ms is None
        call.duration_ms = elapsed(call.at, at) if duration_ms is None else duration_ms


def apply_event(call: Step, event: Object) -> None:
    """An event that ends a call: a current `item_completed`, or an older `…_end`."""
    item = as_object(event.get("item")) or event
    result = as_object(item.get("result"))
    refused = "Err" in result or as_flag(as_object(result.get("Ok", result)).get("isError")) is True
    exited_badly = _note_exit_code(call, item.get("exit_code"))
    if refused or exited_badly or item.get("status") == "failed" or as_flag(item.get("success")) is False:
        call.status = Status.FAILED
    invocation = as_object(item.get("invocation")) or item
    if (server := as_text(invocation.get("server"))) and (tool := as_text(invocation.get("tool"))):
        call.name = f"mcp__{server}__{tool}"
    call.subagent = as_text(item.get("agent_thread_id") or item.get("new_thread_id")) or call.subagent
    call.edits = _edits(as_object(item.get("changes"))) or call.edits
    duration_ms = elapsed(as_count(event.get("started_at_ms")), as_count(event.get("completed_at_ms")))
    if duration_ms is None and (duration := as_object(item.get("duration"))):
        duration_ms = (as_count(duration.get("secs"), 1000) or 0) + round((as_count(duration.get("nanos")) or 0) / 1e6)
    # The start of a subagent is noted as an instant, under the id of the call that launched it.
    if duration_ms is not None and item.get("type") != "SubAgentActivity":
        call.duration_ms, call.derived = duration_ms, False


def describe_scripted(call: Step, item: Object) -> None:
    """A tool that a script ran, which is recorded only as an event."""
    call.name, call.status = SCRIPTED[item["type"]], Status.OK
    call.arguments = {"command": command_line(item["command"])} if "command" in item else item.get("arguments")
    returned = text_and_images(as_object(item.get("result")).get("content"))[0]
    error = as_text(as_object(item.get("error")).get("message"))
    call.output = (
        as_text(item.get("aggregated_output") or item.get("stdout") or item.get("stderr")) or returned or error
    )


def _note_exit_code(call: Step, code: Any) -> bool:
    """True if the code means failure."""
    if not isinstance(code, int | str) or code in (0, "0", ""):
        return False
    call.facts = {"Exit code": int(code) if re.fullmatch(r"-?[0-9]{1,10}", str(code)) else code}
    return True


def _edits(changes: Object) -> list[Edit]:
    edits = []
    for path, value in changes.items():
        change = as_object(value)
        content = as_text(change.get("content"))
        whole = hunk_between(content, "") if change.get("type") == "delete" else hunk_between("", content)
        edits.append(Edit(path, hunks_of(as_text(change.get("unified_diff"))) or whole))
    return edits
