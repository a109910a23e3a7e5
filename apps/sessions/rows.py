"""A session's row in the list, which templates/jinja2/sessions/cells.jinja draws."""

from collections.abc import Sequence

from apps.accounts.models import User
from apps.lib.hashing import quick_digest
from apps.sessions.briefs import Note, briefs_of
from apps.sessions.filters import SIGNALS, signals_of
from apps.sessions.links import session_url
from apps.sessions.models import Session
from apps.sessions.strips import small_strip


class Row:
    def __init__(self, session: Session, notes: Sequence[Note]) -> None:
        self.session = session
        self.notes = notes
        self.url = session_url(session.pk)
        self.signals = worded_signals(session)
        self.is_failing = any(signal["tone"] == "bad" for signal in self.signals)
        self.strip = small_strip(session.shape)
        self.version = _version(session, notes)


def rows_of(sessions: Sequence[Session], user: User) -> list[Row]:
    briefs = briefs_of([session.pk for session in sessions], user)
    return [Row(session, briefs[session.pk].notes if session.pk in briefs else ()) for session in sessions]


def _version(session: Session, notes: Sequence[Note]) -> int:
    """Return a number that changes with the session's cells. A subagent changes its totals, and not its revision."""
    return quick_digest((session.revision, session.subagent_count, session.total_cost_microdollars, notes)) % 2**32


def worded_signals(session: Session) -> list[dict[str, str]]:
    """Say what is unusual about a session. Of the signals that count the same failures, the first is enough."""
    names = signals_of(session)
    counting = [name for name in names if name in ("repeated_failures", "recurring_error", "many_failures")]
    worded = []
    for name in names:
        if name in counting[1:]:
            continue
        words = SIGNALS[name].label.lower()
        if name == "repeated_failures":
            words = f"same call failed {session.repeated_failures:,} times"
        elif name == "recurring_error":
            words = f"same error {session.recurring_error:,} times"
        worded.append({"name": name, "words": words, "tone": SIGNALS[name].tone})
    return worded
