"""What the text of a call's output says about the call. Codex has no error flag, only headers and fixed wordings."""

import re
from dataclasses import dataclass
from typing import Any

from apps.stores.formats.codex.messages import text_in
from apps.stores.reading.jsonl import value_or_text
from apps.stores.reading.values import as_count, as_object, as_text
from apps.stores.records import Status

# A `Command:` line goes on for as many lines as the command has.
_HEADER = re.compile(
    r"(?:Command: (?s:.*?)\n(?=Chunk ID: |Wall time: ))?"
    r"(?P<lines>(?:(?:Chunk ID|Wall time|Process|Exit code|Original token|Total output|Script)\b[^\n]*\n){1,8})"
    r"Output:(?:\n|$)"
)
_EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d{1,10})", re.MULTILINE)
_WALL_TIME = re.compile(r"^Wall time:? ([\d.]+) s", re.MULTILINE)
_PROCESS = re.compile(r"^Process running with session ID (\S+)", re.MULTILINE)

_EXEC_FAILED = r"exec_command failed(?: for `(?s:.*?)`)?: "
_REJECTED = re.compile(rf'(?:{_EXEC_FAILED}(?:CreateProcess \{{ message: ")?)?Rejected\(\\*"(?P<reason>.*)')
_BY_PERSON = re.compile(r"(?:exec command |patch )?rejected by user(?! approval)|user (?:rejected|cancelled) MCP tool")
_BY_RULE = re.compile(
    r"(?:exec command|patch) rejected: |`(?s:.*?)` rejected: |rejected by configuration|approval policy is "
    r"|(?:Command|Tool call) blocked by PreToolUse hook|This action was rejected due to"
    r"|automatic approval review denied"
)
_ABORTED = re.compile(r"(?:Wall time: [^\n]*\n)?aborted by user")
_OWN_ERROR = re.compile(
    r"(?:exec_command|write_stdin|apply_patch verification|collab \w+|resources/[\w/]+) failed\b"
    r"|failed to parse function arguments|failed in sandbox|execution error: |unsupported (?:custom tool )?call: "
    r"|unable to locate image|tool call error: |request_user_input is (?:unavailable|only available)"
)

# What a command printed before the sandbox stopped it comes in Rust's debug notation, once or twice quoted.
_STRING = r'"((?:[^"\\]|\\.)*+)'
_SANDBOXED = re.compile(rf"{_EXEC_FAILED}(?:SandboxDenied|CreateProcess) \{{ message: {_STRING}")
_PRINTED = re.compile(rf"aggregated_output: StreamOutput \{{ text: {_STRING}")
_DEBUG_EXIT_CODE = re.compile(r"\bexit_code: (-?\d{1,10})")
_ESCAPE = re.compile(r"""\\([nrt"'\\])""")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t"}


@dataclass(slots=True)
class Output:
    text: str  # Without its header.
    status: Status = Status.OK
    exit_code: int | None = None
    recorded_ms: int | None = None  # 0 is no measurement: Codex starts its clock after a quick command has ended.
    process: str = ""  # Set if the command is still running.
    is_persons_refusal: bool = False


def read_output(text: str) -> Output:
    document = as_object(value_or_text(text)) if text.startswith("{") else {}
    metadata = as_object(document.get("metadata"))
    if "output" in document and metadata:
        output = Output(as_text(document["output"]), exit_code=as_exit_code(metadata.get("exit_code")))
        output.recorded_ms = as_count(metadata.get("duration_seconds"), 1000)
    elif header := _HEADER.match(text):
        output = _under_header(header["lines"], text[header.end() :])
    else:
        return read_message(text)
    if output.exit_code:
        output.status = Status.FAILED
    return output


def read_message(text: str) -> Output:
    """Read an output with no header, which may be Codex's own word on a call that it did not finish."""
    rejected = _REJECTED.match(text)
    if _BY_PERSON.match(rejected["reason"] if rejected else text):
        return Output(text, Status.DENIED, is_persons_refusal=True)
    if rejected or _BY_RULE.match(text):
        return Output(text, Status.DENIED)
    if _ABORTED.match(text):
        return Output(text, Status.INTERRUPTED)
    if text == "aborted":  # Filled in for a call that never got a result.
        return Output(text, Status.CANCELLED)
    if sandboxed := _SANDBOXED.match(text):
        return _stopped_by_sandbox(_unescaped(sandboxed[1]), text[sandboxed.end() :])
    return Output(text, Status.FAILED if _OWN_ERROR.match(text) else Status.OK)


def as_exit_code(value: Any) -> int | None:
    if type(value) in (int, str) and re.fullmatch(r"-?[0-9]{1,10}", str(value)):
        return int(value)
    return None


def _under_header(header: str, text: str) -> Output:
    output = Output(text)
    if code := _EXIT_CODE.search(header):
        output.exit_code = int(code[1])
    elif process := _PROCESS.search(header):
        output.process = process[1]
        output.status = Status.UNKNOWN
    elif header.startswith("Script running"):  # The header names the script's cell, which later calls refer to.
        output.text = f"{header}Output:\n{text}"
    elif header.startswith("Script failed"):
        output.status = Status.FAILED
        _note_refusal(output, text.partition("Script error:\n")[2])
    elif header.startswith("Wall time"):  # An MCP tool's blocks follow.
        _note_refusal(output, text_in(value_or_text(text)))
    if wall_time := _WALL_TIME.search(header):
        output.recorded_ms = as_count(wall_time[1], 1000)
    return output


def _note_refusal(output: Output, message: str) -> None:
    inner = read_message(message)
    if inner.status is Status.DENIED:
        output.status = Status.DENIED
        output.is_persons_refusal = inner.is_persons_refusal


def _stopped_by_sandbox(message: str, rest: str) -> Output:
    """Read a command that ran and failed, rather than one that was refused."""
    printed = _PRINTED.search(message)
    code = _DEBUG_EXIT_CODE.search(message if printed else rest)
    output = Output(message, Status.FAILED, int(code[1]) if code else None)
    if printed and printed[1]:
        output.text = _unescaped(printed[1])
    return output


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda escape: _ESCAPED.get(escape[1], escape[1]), text)
