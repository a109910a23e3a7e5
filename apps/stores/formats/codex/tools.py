"""Filling in one tool call from its item, its output and the events that end it."""

from typing import Any

from apps.stores.formats.codex.messages import text_and_images, text_in
from apps.stores.formats.codex.outputs import Output, as_exit_code, read_message, read_output
from apps.stores.reading.images import as_image
from apps.stores.reading.jsonl import Object, value_or_text
from apps.stores.reading.questions import note_answers
from apps.stores.reading.tools import APPLY_PATCH, command_line, hunk_between, hunks_of, patch_edits, verb_in
from apps.stores.reading.values import (
    MAX_COUNT,
    as_count,
    as_flag,
    as_list,
    as_object,
    as_text,
    dig,
    elapsed,
    text_or_json,
)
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
    "request_user_input": Verb.QUESTION,
    "request_permissions": Verb.QUESTION,
    "request_plugin_install": Verb.QUESTION,
    "tool_suggest": Verb.QUESTION,
    "update_plan": Verb.TODO,
}
SCRIPTED = {"CommandExecution": "exec_command", "FileChange": "apply_patch", "McpToolCall": "mcp"}
SELF_CONTAINED = ("web_search_call", "image_generation_call")  # No output item follows.
OVERHEAD_MS = 3_000  # What starting a tool and writing its result may add to the time that it records.
DEFAULT_TIME_LIMIT_MS = 10_000

_NOT_FINISHED = (Status.DENIED, Status.INTERRUPTED, Status.CANCELLED)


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
        call.time_limit_ms = _time_limit_ms(as_object(call.arguments))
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


def asks_approval(call: Step) -> bool:
    """Whether the model asked to run this outside the sandbox."""
    arguments = as_object(call.arguments)
    permissions = arguments.get("sandbox_permissions")
    return bool(arguments.get("with_escalated_permissions") or permissions not in (None, "use_default"))


def apply_output(call: Step, item: Object, at: int | None, *, can_ask: bool) -> Output:
    """Give a call the output item that answers it, and return what that says."""
    content = item.get("output", item.get("tools"))
    text, call.images = text_and_images(content)
    if content and not (text or call.images):
        text = text_or_json(content)
    output = read_output(text)
    since_call_ms = elapsed(call.at, at)
    if _was_declined(call, output, since_call_ms or 0, can_ask=can_ask):
        output.status = Status.DENIED
        output.is_persons_refusal = True
    call.output = output.text
    if output.status in _NOT_FINISHED or call.status is Status.UNANSWERED:
        _set_status(call, output.status)
    if call.status is Status.DENIED:
        call.duration_ms = None
        call.waiting_ms = since_call_ms if output.is_persons_refusal else None
        return output
    note_exit_code(call, output.exit_code)
    _add_details(call)
    if call.duration_ms is None and output.recorded_ms is not None:
        call.duration_ms = output.recorded_ms or None
    elif call.duration_ms is None:
        call.duration_ms = since_call_ms
        call.derived = True
    return output


def apply_event(call: Step, event: Object) -> None:
    """Give a call the event that ends it: a current `item_completed`, or an older `…_end`."""
    item = ended_item(event)
    if status := _bad_outcome(item):
        _set_status(call, status)
    invocation = as_object(item.get("invocation")) or item
    if as_text(invocation.get("server")) and as_text(invocation.get("tool")):
        call.name = f"mcp__{invocation['server']}__{invocation['tool']}"
    call.subagent = as_text(item.get("agent_thread_id") or item.get("new_thread_id")) or call.subagent
    changes = as_object(item.get("changes"))
    call.edits = [Edit(path, _diff(as_object(change))) for path, change in changes.items()] or call.edits
    if call.status is Status.DENIED:
        return
    note_exit_code(call, as_exit_code(item.get("exit_code")))
    duration_ms = recorded_ms(event)
    # The start of a subagent is noted as an instant, under the id of the call that launched it.
    if duration_ms and item.get("type") != "SubAgentActivity":
        call.duration_ms = duration_ms
        call.derived = item.get("type") == "FileChange"  # Its time starts before anyone is asked.


def ended_item(event: Object) -> Object:
    return as_object(event.get("item")) or event


def recorded_ms(event: Object) -> int | None:
    """Return how long the call took, unless that is under a millisecond, which is no measurement."""
    span_ms = elapsed(as_count(event.get("started_at_ms")), as_count(event.get("completed_at_ms")))
    duration = as_object(ended_item(event).get("duration"))
    own_ms = (as_count(duration.get("secs"), 1000) or 0) + round((as_count(duration.get("nanos")) or 0) / 1e6)
    if span_ms is None or (duration and span_ms > own_ms + OVERHEAD_MS):  # Such a span includes an approval.
        return own_ms or None
    return span_ms or None


def describe_scripted(call: Step, item: Object) -> None:
    """Fill in a call that a script made, which is recorded only as an event."""
    call.name = SCRIPTED[item["type"]]
    call.status = Status.OK
    call.arguments = {"command": command_line(item["command"])} if "command" in item else item.get("arguments")
    printed = as_text(item.get("aggregated_output") or item.get("stdout") or item.get("stderr"))
    call.output = printed or text_in(dig(item, "result", "content")) or as_text(dig(item, "error", "message"))


def note_exit_code(call: Step, code: int | None) -> None:
    if code:
        call.facts["Exit code"] = code


def _time_limit_ms(arguments: Object) -> int:
    asked_ms = arguments.get("yield_time_ms") or arguments.get("timeout_ms") or arguments.get("timeout")
    if type(asked_ms) is not int:
        asked_ms = 0
    return min(max(asked_ms, DEFAULT_TIME_LIMIT_MS), MAX_COUNT) + OVERHEAD_MS


def _was_declined(call: Step, output: Output, since_call_ms: int, *, can_ask: bool) -> bool:
    """Whether a person said no. Choosing to tell Codex what to do instead is recorded like any interruption."""
    verb = verb_in(TOOLS, call.name)
    if verb is Verb.QUESTION:
        return output.status is Status.INTERRUPTED or dig(value_or_text(output.text), "user_confirmed") is False
    if output.status is not Status.INTERRUPTED or not can_ask or call.duration_ms is not None:
        return False
    if verb is Verb.EDIT:
        return since_call_ms > OVERHEAD_MS
    # Had the command been started, it would have returned by its time limit.
    return call.time_limit_ms is not None and since_call_ms > call.time_limit_ms


def _set_status(call: Step, status: Status) -> None:
    """Set the status, except that a call which was refused or stopped has not failed, whatever else is said of it."""
    if call.status not in _NOT_FINISHED or status is Status.DENIED:
        call.status = status


def _bad_outcome(item: Object) -> Status | None:
    result = as_object(item.get("result"))
    error = as_text(result.get("Err") or dig(item, "error", "message"))
    if item.get("status") == "declined" or read_message(error).status is Status.DENIED:
        return Status.DENIED
    if "Err" in result or as_flag(dig(result.get("Ok", result), "isError")) or as_exit_code(item.get("exit_code")):
        return Status.FAILED
    if item.get("status") == "failed" or as_flag(item.get("success")) is False:
        return Status.FAILED
    return None


def _add_details(call: Step) -> None:
    """Take a subagent's id, or a person's answers, from the output."""
    verb = verb_in(TOOLS, call.name)
    if verb is Verb.SUBAGENT:
        call.subagent = call.subagent or as_text(dig(value_or_text(call.output), "agent_id"))
    elif verb is Verb.QUESTION:
        given = dig(value_or_text(call.output), "answers")
        note_answers(call, lambda _, question: _picks(dig(given, as_text(question.get("id")), "answers")))


def _picks(answers: Any) -> list[str]:
    return [as_text(answer).removeprefix("user_note: ") for answer in as_list(answers)]


def _diff(change: Object) -> str:
    if hunks := hunks_of(as_text(change.get("unified_diff"))):
        return hunks
    content = as_text(change.get("content"))
    return hunk_between(content, "") if change.get("type") == "delete" else hunk_between("", content)
