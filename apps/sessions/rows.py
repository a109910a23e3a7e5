"""A session's cells in the list, through the macro of `sessions/rows.jinja`."""

from apps.core.macros import Macros
from apps.core.templatetags import formats
from apps.core.templatetags.formats import counted
from apps.lib.hashing import quick_digest
from apps.sessions.filters import SIGNALS, signals_of
from apps.sessions.links import session_url
from apps.sessions.models import Session
from apps.sessions.strips import shape_strip

FAILURE_SIGNALS = ("repeated_failures", "ended_in_error")


def signals(session: Session) -> list[tuple[str, str, str]]:
    """What is unusual about a session: each signal's name, its words and its tone."""
    words = {"repeated_failures": f"same call failed {session.repeated_failures:,} times"}
    return [
        (name, words.get(name) or SIGNALS[name][0].lower(), "bad" if name in FAILURE_SIGNALS else "warn")
        for name in signals_of(session)
    ]


def row_version(session: Session) -> int:
    """Changes whenever the session's cells may have. A subagent changes its parent's totals, and not its revision."""
    return quick_digest((session.revision, session.subagent_count, session.total_cost_microdollars)) % 2**32


def notes(session: Session) -> list[str]:
    source, files, subagents = session.source, session.files_changed, session.subagent_count
    added, removed = session.lines_added, session.lines_removed  # Both 0 where the store holds no diffs.
    parts = [
        *(session.project, session.branch, session.folder, source.format.label, session.agent),
        "subagent" * session.is_subagent,
        counted(files, "file") + (f" +{added:,} −{removed:,}" if added or removed else "") if files else "",
        counted(subagents, "subagent") if subagents else "",
        "" if session.ended_at else "dated by its file",
        "archived here" * session.archived,
        "sample" * source.sample,
    ]
    return [part for part in parts if part]


session_cells = Macros(
    "sessions/rows.jinja",
    {
        **formats.register.filters,
        "notes": notes,
        "session_url": session_url,
        "shape_strip": shape_strip,
        "signals": signals,
    },
)["cells"]
