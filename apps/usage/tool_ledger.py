"""Rolling up a session's tool calls. Only sync calls this."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, Protocol

from django.db import connection

from apps.core.bulk import delete_rows, insert_rows, select_range
from apps.core.times import to_ms
from apps.sessions.content import unpacked_output
from apps.sessions.ids import id_range
from apps.sessions.models import Body, Session
from apps.stores.records import Status
from apps.usage.models import QUARTER_MS, ToolError, ToolUse

MESSAGE_LENGTH = 160
SEARCHED_CHARACTERS = 2_000
IDS_PER_QUERY = 500

_USE_COLUMNS = ("session_id", "quarter", "tool", "calls", "successes", "errors", "durations_ms", "derived_durations")
_WRAPPING = re.compile(r"</?(?:tool_use_)?error>|\x1b\[[\d;]*m")
_PREAMBLE = re.compile(r"(?:error: )?(?:exit code|process exited|command exited|traceback|chunk id|wall time)", re.I)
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


def refresh_tools(session: Session, calls: Sequence[Call]) -> None:
    """`calls` are all the session's own."""
    start_ms = to_ms(session.started_at) if session.started_at else None
    groups: dict[tuple[int | None, str], list[Call]] = defaultdict(list)
    failures = {}
    for call in calls:
        at_ms = call.at_ms or start_ms
        quarter = at_ms // QUARTER_MS if at_ms else None
        groups[quarter, call.name].append(call)
        if call.status == Status.FAILED:
            failures[call.id, call.digest, quarter] = call.name
    delete_rows(ToolUse, [session.pk], "session_id")
    insert_rows(ToolUse, _USE_COLUMNS, ((session.pk, *key, *_figures(group)) for key, group in groups.items()))
    _write_errors(session, failures)


def error_message(output: str) -> str:
    """The line that says why a call failed, with `#` for the ids and timings that differ between two tries."""
    lines = _lines(output[:SEARCHED_CHARACTERS])
    if lines and _PREAMBLE.match(lines[0]):
        lines = _lines(output[-SEARCHED_CHARACTERS:])[::-1]
    return _VARYING.sub("#", lines[0])[:MESSAGE_LENGTH].strip() if lines else ""


def _lines(text: str) -> list[str]:
    return [line for each in _WRAPPING.sub("", text).splitlines() if (line := each.strip().strip("= "))]


def _figures(calls: Sequence[Call]) -> tuple[Any, ...]:
    statuses = [call.status for call in calls]
    timed = [call for call in calls if call.duration_ms is not None]
    durations = ",".join([str(call.duration_ms) for call in timed]) or None
    derived = sum([call.derived for call in timed])
    return len(calls), statuses.count(Status.OK), statuses.count(Status.FAILED), durations, derived


def _write_errors(session: Session, failures: dict[tuple[int, int, int | None], str]) -> None:
    """Only a failure that is new has its output unpacked."""
    stored = set(select_range(ToolError, ("id", "digest", "quarter"), id_range(session.pk)))
    delete_rows(ToolError, [pk for pk, _, _ in stored - failures.keys()])
    new = {key[0]: (*key, session.pk, tool) for key, tool in failures.items() if key not in stored}
    ids = list(new)
    for start in range(0, len(ids), IDS_PER_QUERY):
        some = ids[start : start + IDS_PER_QUERY]
        with connection.cursor() as cursor:
            marks = ", ".join(["%s"] * len(some))
            cursor.execute(f"SELECT id, packed_output FROM {Body._meta.db_table} WHERE id IN ({marks})", some)
            rows = [(*new[pk], error_message(unpacked_output(output) or "")) for pk, output in cursor.fetchall()]
        insert_rows(ToolError, ("id", "digest", "quarter", "session_id", "tool", "message"), rows)
