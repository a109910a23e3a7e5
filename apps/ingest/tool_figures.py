"""Rolling up a session's tool calls by quarter hour, tool and command, and listing those that failed."""

from collections import defaultdict
from collections.abc import Sequence

from apps.core.bulk import select_each
from apps.ingest.steps import StoredStep
from apps.lib.causes import generalised
from apps.sessions.content import Content
from apps.sessions.models import Body, Session
from apps.sessions.same_call import call_digest
from apps.stores.records import Status
from apps.usage.models import ToolError, ToolUse, quarter_of

_USE_COLUMNS = (
    "quarter",
    "tool",
    "command",
    "calls",
    "successes",
    "errors",
    "denials",
    "derived_durations",
    "durations_ms",
)
_ERROR_COLUMNS = ("id", "digest", "quarter", "tool", "command", "call_digest", "message")


def refresh_tools(session: Session, calls: Sequence[StoredStep]) -> None:
    """Roll up the session's own calls. Its start must be set."""
    groups = defaultdict(list)
    for call in calls:
        groups[quarter_of(call.at_ms, session), call.name, call.command].append(call)
    uses = []
    for key, group in groups.items():
        statuses = [call.status for call in group]
        timed = [call for call in group if call.duration_ms is not None]
        derived = sum(call.derived for call in timed)
        durations = ",".join(str(call.duration_ms) for call in timed) or None
        counts = (len(group), statuses.count(Status.OK), statuses.count(Status.FAILED), statuses.count(Status.DENIED))
        uses.append((*key, *counts, derived, durations))
    ToolUse.replace_rows(session, _USE_COLUMNS, uses)


def refresh_errors(session: Session, calls: Sequence[StoredStep]) -> dict[int, int | None]:
    """List the failed calls, and return their `call_digest`s by id. Only a new one has its text unpacked."""
    failures = {call.id: call for call in calls if call.status == Status.FAILED}
    causes = {}
    for pk, digest, same_call, message in ToolError.rows_of(session, ("id", "digest", "call_digest", "message")):
        if pk in failures and failures[pk].digest == digest:
            causes[pk] = (same_call, message)
    for pk, content in select_each(Body, "packed_content", list(failures.keys() - causes)):
        same_call = call_digest(failures[pk].name, Content.unpacked(content))
        causes[pk] = (same_call, generalised(failures[pk].cause))
    errors = [
        (pk, call.digest, quarter_of(call.at_ms, session), call.name, call.command, *causes[pk])
        for pk, call in failures.items()
    ]
    ToolError.replace_rows(session, _ERROR_COLUMNS, errors)
    return {pk: same_call for pk, (same_call, _) in causes.items()}
