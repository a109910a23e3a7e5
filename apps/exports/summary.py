"""What heads an export that people read."""

from django.utils import timezone

from apps.accounts.models import User
from apps.core.templatetags.formats import duration, money, number
from apps.outcomes.line import line_of
from apps.sessions.models import Session

_TOKEN_CLASSES = {"input": "input", "cache_read": "cache read", "cache_write": "cache write", "output": "output"}


def summary_of(session: Session, user: User, with_subagents: bool) -> dict[str, str]:
    """The known facts, by label. Figures are the session's own, and the outcome includes its subagents."""
    started, tokens = session.started_at and timezone.localtime(session.started_at), session.tokens or {}
    failed = f", {session.tool_errors:,} failed" if session.tool_errors else ""
    denied = f", {session.tool_denials:,} denied" if session.tool_denials else ""
    place = "after this transcript" if with_subagents else "not in this file"
    facts = {
        "Agent": " · ".join(filter(None, [session.source.format.label, session.agent])),
        "Subagent of": session.parent,
        "Person": session.source.owner,
        "Project": " · ".join(filter(None, [session.project, session.branch])),
        "Outcome": " · ".join(item.words for item in line_of(session, user)),
        "Started": started and f"{started.day} {started:%b %Y, %H:%M %Z}",
        "Working": session.active_ms is not None and duration(session.active_ms),
        "Waiting": session.waiting_ms and duration(session.waiting_ms),
        "Models": ", ".join(session.model_names),
        "Tokens": ", ".join(f"{number(count)} {_TOKEN_CLASSES[name]}" for name, count in tokens.items()),
        "Cost": _cost(session),
        "Calls": session.tool_calls and f"{session.tool_calls:,}{failed}{denied}",
        "Subagents": session.subagent_count and f"{session.subagent_count:,}, {place}",
        "Id": session.native_id,
    }
    return {label: str(value) for label, value in facts.items() if value}


def _cost(session: Session) -> str:
    recorded, estimated = session.recorded_cost_microdollars, session.estimated_cost_microdollars
    parts = [
        recorded is not None and f"{money(recorded)} recorded",
        estimated is not None and f"{money(estimated)} estimated",
        session.unpriced_requests and f"{session.unpriced_requests:,} of {session.requests:,} requests unpriced",
    ]
    return ", ".join(str(part) for part in parts if part)
