"""Codex's tool calls. There is no error flag: the outcome is spread over the output's text and several events."""

import re
from typing import Any

from apps.stores.formats.codex.messages import text_and_images, text_in
from apps.stores.reading.images import as_image
from apps.stores.reading.jsonl import Object, value_or_text
from apps.stores.reading.tools import APPLY_PATCH, command_line, hunk_between, hunks_of, patch_edits, verb_in
from apps.stores.reading.values import as_count, as_flag, as_object, as_text, dig, elapsed, text_or_json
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
    kind = as_text(item.get("type"))
    namespace = as_text(item.get("namespace"))
    call.name = as_text(item.get("name")) or kind.removesuffix("_call")
    if namespace.startswith("mcp__") and not call.name.startswith("mcp__"):
        call.name = f"{namespace.rstrip('_')}__{call.name.lstrip('_')}"
    call.arguments = value_or_text(item.get("arguments"))
    if call.arguments is None:
        call.arguments = item.get("input") or item.get("action") or item.get("revised_prompt")
    call.status = Status.UNANSWERED
    if verb_in(TOOLS, call.name) is Verb.SHELL:
        call.edits = patch_in_command(call.arguments)
    if kind in SELF_CONTAINED:
        call.status = Status.FAILED if item.get("status") == "failed" else Status.OK
        if image := as_image("image/png", item.get("result")):
            call.images = [image]


def patch_in_command(arguments: Any) -> list[Edit]:
    """Return the edits of a shell call that runs `apply_patch`, which is how some models are taught to edit."""
    fields = as_object(arguments)
    command = command_line(fields.get("command") or fields.get("cmd") or fields.get("chars") or as_text(arguments))
    if not APPLY_PATCH.match(command):
        return []
    patch, _, _ = command.partition("\n*** End Patch")
    return patch_edits(patch)


def apply_output(call: Step, item: Object, at: int | None) -> None:
    """Give a call the output item that answers it."""
    output = item.get("output", item.get("tools"))
    text, call.images = text_and_images(output)
    if output and not (text or call.images):
        text = text_or_json(output)
    failed = text.startswith(_FAILURES)
    seconds = None
    document = as_object(value_or_text(text)) if text.startswith("{") else {}
    metadata = as_object(document.get("metadata"))
    if "output" in document and metadata:
        text = as_text(document["output"])
        seconds = metadata.get("duration_seconds")
        failed = _note_exit_code(call, metadata.get("exit_code"))
    elif header := _HEADER.match(text):
        if code := _EXIT_CODE.search(header[0]):
            failed |= _note_exit_code(call, code[1])
        if wall_time := _WALL_TIME.search(header[0]):
            seconds = wall_time[1]
        if "running" not in header[0]:  # Such a header names the process, which later calls refer to.
            text = text[header.end() :]
    if verb_in(TOOLS, call.name) is Verb.SUBAGENT:
        call.subagent = call.subagent or as_text(document.get("agent_id"))
    call.output = text
    call.status = _status(text, failed=failed or call.status is Status.FAILED)
    recorded_ms = as_count(seconds, 1000)
    if call.duration_ms is None:
        call.derived = recorded_ms is None
        call.duration_ms = elapsed(call.at, at) if call.derived else recorded_ms


def _status(output: str, *, failed: bool) -> Status:
    if failed:
        return Status.FAILED
    return Status.INTERRUPTED if output.startswith("aborted by user") else Status.OK


def apply_event(call: Step, event: Object) -> None:
    """Give a call the event that ends it: a current `item_completed`, or an older `…_end`."""
    item = as_object(event.get("item")) or event
    result = as_object(item.get("result"))
    refused = "Err" in result or as_flag(dig(result.get("Ok", result), "isError"))
    exited_badly = _note_exit_code(call, item.get("exit_code"))
    if refused or exited_badly or item.get("status") == "failed" or as_flag(item.get("success")) is False:
        call.status = Status.FAILED
    invocation = as_object(item.get("invocation")) or item
    if as_text(invocation.get("server")) and as_text(invocation.get("tool")):
        call.name = f"mcp__{invocation['server']}__{invocation['tool']}"
    call.subagent = as_text(item.get("agent_thread_id") or item.get("new_thread_id")) or call.subagent
    changes = as_object(item.get("changes"))
    call.edits = [Edit(path, _diff(as_object(change))) for path, change in changes.items()] or call.edits
    duration_ms = elapsed(as_count(event.get("started_at_ms")), as_count(event.get("completed_at_ms")))
    duration = as_object(item.get("duration"))
    if duration_ms is None and duration:
        duration_ms = (as_count(duration.get("secs"), 1000) or 0) + round((as_count(duration.get("nanos")) or 0) / 1e6)
    # The start of a subagent is noted as an instant, under the id of the call that launched it.
    if duration_ms is not None and item.get("type") != "SubAgentActivity":
        call.duration_ms = duration_ms
        call.derived = False


def describe_scripted(call: Step, item: Object) -> None:
    """Fill in a call that a script made, which is recorded only as an event."""
    call.name = SCRIPTED[item["type"]]
    call.status = Status.OK
    call.arguments = {"command": command_line(item["command"])} if "command" in item else item.get("arguments")
    printed = as_text(item.get("aggregated_output") or item.get("stdout") or item.get("stderr"))
    call.output = printed or text_in(dig(item, "result", "content")) or as_text(dig(item, "error", "message"))


def _note_exit_code(call: Step, code: Any) -> bool:
    """Show an exit code that means failure with the call, and return whether it does."""
    if not isinstance(code, int | str) or code in (0, "0", ""):
        return False
    call.facts = {"Exit code": int(code) if re.fullmatch(r"-?[0-9]{1,10}", str(code)) else code}
    return True


def _diff(change: Object) -> str:
    if hunks := hunks_of(as_text(change.get("unified_diff"))):
        return hunks
    content = as_text(change.get("content"))
    return hunk_between(content, "") if change.get("type") == "delete" else hunk_between("", content)
