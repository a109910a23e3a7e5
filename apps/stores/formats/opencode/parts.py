"""The parts of an OpenCode message, each as a step."""

import re

from apps.stores.reading.files import Files
from apps.stores.reading.images import image_from_url
from apps.stores.reading.jsonl import Object
from apps.stores.reading.questions import note_answers
from apps.stores.reading.tools import hunks_of
from apps.stores.reading.values import as_count, as_flag, as_list, as_object, as_objects, as_text, as_time, dig, elapsed
from apps.stores.records import Edit, Kind, Status, Step, Verb

TOOLS = {"codesearch": Verb.SEARCH, "question": Verb.QUESTION, "plan_exit": Verb.PLAN, "todowrite": Verb.TODO}
DEFAULT_TIME_LIMIT_MS = 120_000
OVERHEAD_MS = 5_000  # What starting a command, and ending one that is past its limit, may add.

_STATUSES = {"completed": Status.OK, "error": Status.FAILED}
_REJECTED = "The user rejected permission to use this specific tool call"
_FEEDBACK = f"{_REJECTED} with the following feedback: "
_BY_PERSON = (_REJECTED, "The user dismissed this question")
_BY_RULE = "The user has specified a rule which prevents you"
_SHELL_NOTE = re.compile(r"<(bash|shell)_metadata>([^<]*)</\1_metadata>\s*\Z")


def step_of(key: str, part: Object, files: Files, *, is_user: bool) -> Step | None:
    """Make a part's step; None for bookkeeping, such as snapshots and the parts that repeat a message's usage."""
    text = as_text(part.get("text"))
    at = as_time(dig(part, "time", "start"))
    spoken = Kind.PROMPT if is_user else Kind.REPLY
    match part.get("type"):
        case "text" if text.strip():
            return Step(key, Kind.CONTEXT if as_flag(part.get("synthetic")) else spoken, text, at=at)
        case "reasoning" if text.strip():
            return Step(key, Kind.THINKING, text, at=at)
        case "file":
            if image := image_from_url(part.get("url")):
                return Step(key, spoken, images=[image])
            return Step(key, spoken, f"[File: {as_text(part.get('filename') or part.get('mime'))}]")
        case "tool":
            return _call(key, part, files)
        case "subtask":
            return Step(key, Kind.COMMAND, f"@{as_text(part.get('agent'))} {as_text(part.get('prompt'))}")
        case "retry":
            return Step(key, Kind.NOTICE, _error_text(as_object(part.get("error"))), "API error, retrying")
        case "compaction" if as_flag(part.get("auto")) is False:
            return Step(key, Kind.COMMAND, "/compact")
    return None


def error_step(key: str, error: Object) -> Step:
    if error.get("name") == "MessageAbortedError":
        return Step(key, Kind.NOTICE, _error_text(error), "Interrupted", status=Status.INTERRUPTED)
    return Step(key, Kind.NOTICE, _error_text(error), "Error", status=Status.FAILED)


def _error_text(error: Object) -> str:
    return as_text(dig(error, "data", "message") or error.get("message") or error.get("name"))


def _call(key: str, part: Object, files: Files) -> Step:
    state = as_object(part.get("state"))
    metadata = as_object(state.get("metadata"))
    call = Step(key, Kind.CALL, name=as_text(part.get("tool")), arguments=state.get("input"))
    call.at = as_time(dig(state, "time", "start"))
    call.duration_ms = elapsed(call.at, as_time(dig(state, "time", "end")))
    call.derived = call.duration_ms is not None  # The clock also runs while a person is asked for permission.
    if call.name == "bash":
        call.time_limit_ms = (as_count(dig(call.arguments, "timeout")) or DEFAULT_TIME_LIMIT_MS) + OVERHEAD_MS
    call.status = _STATUSES.get(as_text(state.get("status")), Status.UNANSWERED)
    call.subagent = as_text(metadata.get("sessionId"))
    if call.status is Status.UNANSWERED:
        return call
    call.output = as_text(state.get("error") or state.get("output"))
    _set_outcome(call, as_text(state.get("error")).removeprefix("Error: "), metadata)
    call.output = _full_output(metadata, files) or call.output
    for attachment in as_objects(state.get("attachments")):
        if image := image_from_url(attachment.get("url")):
            call.images.append(image)
    edited = as_text(dig(call.arguments, "filePath"))
    hunks = hunks_of(as_text(metadata.get("diff")))
    if edited and hunks:
        call.edits = [Edit(edited, hunks)]
    return call


def _set_outcome(call: Step, error: str, metadata: Object) -> None:
    note = _SHELL_NOTE.search((call.output or "")[-1000:]) if call.name == "bash" else None
    remark = note[2] if note else ""
    if error.startswith((*_BY_PERSON, _BY_RULE)):
        call.status = Status.DENIED
    elif error == "Tool execution aborted" or "User aborted the command" in remark:
        call.status = Status.INTERRUPTED
    elif metadata.get("exit") not in (None, 0, "0"):
        call.facts["Exit code"] = metadata["exit"]
        call.status = Status.FAILED
    elif call.name == "invalid" or "exceeding timeout" in remark:
        call.status = Status.FAILED
    if error.startswith(_BY_RULE):
        call.duration_ms = None  # Nobody was asked, and nothing ran.
    if call.name == "question":
        answers = dict(enumerate(as_list(metadata.get("answers"))))
        note_answers(call, lambda place, _: answers.get(place))


def correction_in(call: Step) -> Step | None:
    """Make a prompt of what a person said in refusing a call."""
    error = (call.output or "").removeprefix("Error: ")
    if call.status is not Status.DENIED or not error.startswith(_FEEDBACK):
        return None
    at = call.at and call.at + (call.duration_ms or 0)
    words = error.removeprefix(_FEEDBACK)
    return Step(f"{call.key}.feedback", Kind.PROMPT, words, at=at, correction=True, origins=call.origins)


def _full_output(metadata: Object, files: Files) -> str | None:
    _, _, name = as_text(metadata.get("outputPath")).replace("\\", "/").rpartition("/")
    return files.named_text(f"tool-output/{name}") if name and as_flag(metadata.get("truncated")) else None
