"""The parts of an OpenCode message, each as a step."""

from apps.stores.reading.files import Files
from apps.stores.reading.jsonl import Object
from apps.stores.reading.tools import hunks_of
from apps.stores.reading.values import as_flag, as_object, as_objects, as_text, as_time, elapsed, image_from_url
from apps.stores.records import Edit, Kind, Status, Step

_STATUSES = {"completed": Status.OK, "error": Status.FAILED}
_OWN_TOOLS = ("apply_patch", "plan_enter", "plan_exit", "lsp_diagnostics", "lsp_hover")


def step_of(key: str, part: Object, files: Files, *, is_user: bool) -> Step | None:
    """None for bookkeeping, such as snapshots and the parts that repeat a message's usage."""
    kind, text = part.get("type"), as_text(part.get("text"))
    at = as_time(as_object(part.get("time")).get("start"))
    spoken = Kind.PROMPT if is_user else Kind.REPLY
    match kind:
        case "text" if text.strip():
            return Step(key, Kind.CONTEXT if as_flag(part.get("synthetic")) else spoken, text, at=at)
        case "reasoning" if text.strip():
            return Step(key, Kind.THINKING, text, at=at)
        case "file":
            image = image_from_url(part.get("url"))
            label = f"[File: {as_text(part.get('filename') or part.get('mime'))}]"
            return Step(key, spoken, images=[image]) if image else Step(key, spoken, label)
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
    return as_text(as_object(error.get("data")).get("message") or error.get("message") or error.get("name"))


def _call(key: str, part: Object, files: Files) -> Step:
    state = as_object(part.get("state"))
    metadata, times = as_object(state.get("metadata")), as_object(state.get("time"))
    call = Step(key, Kind.CALL, name=_tool_name(as_text(part.get("tool"))), arguments=state.get("input"))
    call.at = as_time(times.get("start"))
    call.duration_ms = elapsed(call.at, as_time(times.get("end")))
    call.status = _STATUSES.get(as_text(state.get("status")), Status.UNANSWERED)
    call.subagent = as_text(metadata.get("sessionId"))
    if call.status is Status.UNANSWERED:
        return call
    if metadata.get("exit") not in (None, 0, "0"):
        call.status, call.facts = Status.FAILED, {"Exit code": metadata["exit"]}
    elif call.name == "invalid":
        call.status = Status.FAILED
    call.output = _full_output(metadata, files) or as_text(state.get("error") or state.get("output"))
    attachments = (image_from_url(attachment.get("url")) for attachment in as_objects(state.get("attachments")))
    call.images = [image for image in attachments if image]
    edited = as_text(as_object(call.arguments).get("filePath"))
    if edited and (hunks := hunks_of(as_text(metadata.get("diff")))):
        call.edits = [Edit(edited, hunks)]
    return call


def _tool_name(name: str) -> str:
    """OpenCode names an MCP tool SERVER_TOOL, and records nothing else about where it came from."""
    server, _, tool = name.partition("_")
    return f"mcp__{server}__{tool}" if server and tool and name not in _OWN_TOOLS and server != "mcp" else name


def _full_output(metadata: Object, files: Files) -> str:
    name = as_text(metadata.get("outputPath")).replace("\\", "/").rpartition("/")[2]
    whole = files.read_named(f"tool-output/{name}") if name and as_flag(metadata.get("truncated")) else None
    return (whole or b"").decode(errors="replace")
