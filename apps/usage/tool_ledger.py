"""Rolling up a session's tool calls. Only sync writes the rollups."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from operator import add
from typing import Any, NamedTuple, Protocol

from apps.core.bulk import delete_rows, insert_rows, select_each, select_range
from apps.sessions.content import Content, unpacked_output
from apps.sessions.ids import id_range
from apps.sessions.models import Body, Session
from apps.sessions.same_call import call_digest
from apps.stores.records import Status
from apps.usage.blocks import write_rollup
from apps.usage.models import QUARTER_MS, ToolError, ToolUse
from apps.usage.request_figures import start_quarter

MESSAGE_LENGTH = 160
SEARCHED_CHARACTERS = 2_000

_USE_COLUMNS = ("quarter", "tool", "calls", "successes", "errors", "derived_durations", "durations_ms")
_WRAPPING = re.compile(r"</?(?:tool_use_)?error>|\x1b\[[\d;]*m")
_PREAMBLE = re.compile(r"(?:error: )?(?:exit code|process exited|command exited|traceback|chunk id|wall time)", re.I)
_TRACEBACK = "Traceback (most recent call last):"
_VARYING = re.compile(r"\b(?:\d+\.\d+(?=m?s\b)|\d{4,}(?=(?:m?s)?\b)|[0-9a-f]{8}[0-9a-f-]*\b)")


class Call(Protocol):
    @property
    def id(self) -> int: ...
    @property
    def digest(self) -> int: ...
    @property
    def name(self) -> str: ...
    @property
    def status(self) -> str: ...
    @property
    def at_ms(self) -> int | None: ...
    @property
    def duration_ms(self) -> int | None: ...
    @property
    def derived(self) -> bool: ...


class CallBlock(NamedTuple):
    size: int
    uses: dict[tuple[int | None, str], tuple[Any, ...]]  # By quarter and tool, the rest of the rollup's columns.
    failures: list[tuple[int, int, int | None, str]]  # Id, digest, quarter and tool.


def summarise_calls(calls: Sequence[Call]) -> CallBlock:
    groups: dict[tuple[int | None, str], list[Call]] = defaultdict(list)
    failures = []
    for call in calls:
        key = (call.at_ms // QUARTER_MS if call.at_ms else None, call.name)
        groups[key].append(call)
        if call.status == Status.FAILED:
            failures.append((call.id, call.digest, *key))
    return CallBlock(len(calls), {key: _figures(group) for key, group in groups.items()}, failures)


def refresh_tools(session: Session, blocks: Sequence[CallBlock]) -> None:
    """Roll up the session's own calls, and count its repeated failures. Its start must be set; the caller saves it."""
    start = start_quarter(session)
    uses: dict[tuple[int | None, str], tuple[Any, ...]] = {}
    for block in blocks:
        for (quarter, tool), figures in block.uses.items():
            key = (start if quarter is None else quarter, tool)
            uses[key] = _joined(uses[key], figures) if key in uses else figures
    write_rollup(ToolUse, session, _USE_COLUMNS, [key + figures for key, figures in uses.items()])
    failures = (failure for block in blocks for failure in block.failures)
    tools = {(pk, digest, start if at is None else at): tool for pk, digest, at, tool in failures}
    failed_calls = _write_errors(session, tools)
    repeats = Counter(call for call in failed_calls if call is not None)
    session.repeated_failures = max(repeats.values(), default=min(1, len(failed_calls)))


def error_message(output: str) -> str:
    """The error's line with `#` for the ids and timings that differ between two tries."""
    return _VARYING.sub("#", error_line(output))[:MESSAGE_LENGTH].strip()


def error_line(output: str) -> str:
    """The line that says why a call failed."""
    lines = _lines(output[:SEARCHED_CHARACTERS])
    if lines and (_PREAMBLE.match(lines[0]) or _TRACEBACK in lines):
        lines = _lines(output[-SEARCHED_CHARACTERS:])[::-1]
    return lines[0] if lines else ""


def _lines(text: str) -> list[str]:
    return [line for each in _WRAPPING.sub("", text).splitlines() if (line := each.strip().strip("= "))]


def _figures(calls: Sequence[Call]) -> tuple[Any, ...]:
    statuses = [call.status for call in calls]
    timed = [call for call in calls if call.duration_ms is not None]
    durations = ",".join([str(call.duration_ms) for call in timed]) or None
    derived = sum([call.derived for call in timed])
    return len(calls), statuses.count(Status.OK), statuses.count(Status.FAILED), derived, durations


def _joined(first: tuple[Any, ...], second: tuple[Any, ...]) -> tuple[Any, ...]:
    return *map(add, first[:-1], second[:-1]), ",".join(filter(None, (first[-1], second[-1]))) or None


def _write_errors(session: Session, failures: dict[tuple[int, int, int | None], str]) -> list[int | None]:
    """Make these the session's errors, and return each one's call digest. Only a new one is unpacked."""
    found = select_range(ToolError, ("id", "digest", "quarter", "call_digest"), id_range(session.pk))
    calls = {(pk, digest, quarter): call for pk, digest, quarter, call in found}
    delete_rows(ToolError, [pk for pk, _, _ in calls.keys() - failures.keys()])
    new = {key[0]: key for key in failures if key not in calls}
    rows = []
    for pk, content, output in select_each(Body, "packed_content, packed_output", list(new)):
        key = new[pk]
        calls[key] = call_digest(failures[key], Content.unpacked(content))
        rows.append((*key, session.pk, failures[key], calls[key], error_message(unpacked_output(output) or "")))
    insert_rows(ToolError, ("id", "digest", "quarter", "session_id", "tool", "call_digest", "message"), rows)
    return [calls[key] for key in failures]
