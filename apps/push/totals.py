"""All that a session that is shared as totals gives away. The sender keeps to it, and the server applies it again.

Fields are named to be kept, not to be dropped, so a new one stays on its machine until it is added here.
"""

import re

from apps.sessions.models import Step
from apps.sources.models import ALIAS_PREFIX
from apps.stores import records
from apps.stores.reading.keys import Keys
from apps.stores.records import Kind, Status

TITLE = "Session shared as totals only"
_ONE_WORD = re.compile(r"[A-Za-z_-]{0,32}")


def bare_id(alias: str) -> str:
    return ALIAS_PREFIX + alias


def bare_key(keys: Keys, kind: str, at_ms: int | None) -> str:
    """Make a step's key of its kind and time: its own may be a hash of text, and a fork's copy must match."""
    return keys.native(f"{kind}-{at_ms or 0}")


def bare_step(step: Step | records.Step, keys: Keys, request: str | None) -> records.Step:
    at = step.at_ms if isinstance(step, Step) else step.at
    return records.Step(
        key=bare_key(keys, step.kind, at),
        kind=Kind(step.kind),
        name=step.name if step.kind == Kind.CALL else "",
        at=at,
        status=Status(step.status) if step.status else None,
        waiting_ms=step.waiting_ms,
        duration_ms=step.duration_ms,
        derived=step.derived,
        time_limit_ms=step.duration_ms,  # The sender has found it to be work, and the server knows less.
        request=request,
        depth=step.depth,
        steer=step.steer,
        correction=step.correction,
        undone=step.undone,
        inherited=step.inherited,
    )


def bare_stop_reason(reason: str) -> str:
    return reason if _ONE_WORD.fullmatch(reason) else ""


def bare_request(request: records.Request) -> records.Request:
    kept = ("key", "model", "at", "duration_ms", "derived", "tokens", "summed", "shared", "inherited", "secondhand")
    return records.Request(
        **{name: getattr(request, name) for name in (*kept, "cost_microdollars", "cost_included", "web_searches")},
        tier=request.tier if _ONE_WORD.fullmatch(request.tier) else "",
        stop_reason=bare_stop_reason(request.stop_reason),
    )


def bare_session(record: records.Session, alias: str, parent_alias: str | None) -> records.Session:
    """Strip a session, leaving out its steps."""
    return records.Session(
        native_id=bare_id(alias),
        path="",
        parent=bare_id(parent_alias) if parent_alias else None,
        subagent=record.subagent,
        started_at=record.started_at,
        ended_at=record.ended_at,
        precedence=re.sub(r"[^\d ]", "", record.precedence),
        requests=[bare_request(request) for request in record.requests],
    )
