"""The parts of an OpenCode message, each as a step."""

from apps.stores.reading.files import Files
from apps.stores.reading.images import image_from_url
from apps.stores.reading.jsonl import Object
from apps.stores.reading.tools import hunks_of
from apps.stores.reading.values import as_flag, as_object, as_objects, as_text, as_time, dig, elapsed
from apps.stores.records import Edit, Kind, Status, Step

_STATUSES = {"completed": Status.OK, "error": Status.FAILED}
_OWN_TOOLS = ("apply_patch", "plan_enter", "plan_exit", "lsp_diagnostics", "lsp_hover")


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
    call = Step(key, Kind.CALL, name=_tool_name(as_text(part.get("tool"))), arguments=state.get("input"))
    call.at = as_time(dig(state, "time", "start"))
    call.duration_ms = elapsed(call.at, as_time(dig(state, "time", "end")))
    call.status = _STATUSES.get(as_text(state.get("status")), Status.UNANSWERED)
    call.subagent = as_text(metadata.get("sessionId"))
    if call.status is Status.UNANSWERED:
        return call
    if metadata.get("exit") not in (None, 0, "0"):
        call.facts = {"Exit code": metadata["exit"]}
    if call.facts or call.name == "invalid":
        call.status = Status.FAILED
    call.output = _full_output(metadata, files) or as_text(state.get("error") or state.get("output"))
    for attachment in as_objects(state.get("attachments")):
        if image := image_from_url(attachment.get("url")):
            call.images.append(image)
    edited = as_text(dig(call.arguments, "filePath"))
    hunks = hunks_of(as_text(metadata.get("diff")))
    if edited and hunks:
        call.edits = [Edit(edited, hunks)]
    return call


def _tool_name(name: str) -> str:
    """Give an MCP tool our form of name. OpenCode calls it SERVER_TOOL, and records nothing else about its source."""
    server, _, tool = name.partition("_")
    is_mcp = server not in ("", "mcp") and tool and name not in _OWN_TOOLS
    return f"mcp__{server}__{tool}" if is_mcp else name


def _full_output(metadata: Object, files: Files) -> str | None:
    _, _, name = as_text(metadata.get("outputPath")).replace("\\", "/").rpartition("/")
    return files.named_text(f"tool-output/{name}") if name and as_flag(metadata.get("truncated")) else None
