"""A session's cells in the list. As template nodes they would cost five times as much."""

from collections.abc import Iterator

from django.utils.safestring import SafeString, mark_safe

from apps.core.templatetags.formats import UNKNOWN, counted, duration, fill, money, number, when
from apps.sessions.filters import SIGNALS, signals_of
from apps.sessions.links import session_url
from apps.sessions.models import Session
from apps.sessions.strips import shape_strip

FAILURE_SIGNALS = ("repeated_failures", "ended_in_error")
MAX_LABEL_LENGTH = 60

_CELLS = """
<td class="tick"><input type="checkbox" form="bulk" name="session" value="{}" data-key="x" aria-label="Tick {}"></td>
<th scope="row"><a class="plain clip" href="{}" data-key="Enter">{}</a><div class="meta clip dotted">{}</div></th>
{}<td class="strip">{}</td>
<td class="num{}" data-label="Failed">{}</td>
<td class="num{}" data-label="Active">{}</td>
<td class="num{}">{}</td>
<td class="num muted">{}</td>
"""


def session_cells(session: Session, *, with_person: bool, under_day: bool) -> SafeString:
    title, url, cost = session.title, session_url(session.id), session.total_cost_microdollars
    label = title if len(title) <= MAX_LABEL_LENGTH else f"{title[: MAX_LABEL_LENGTH - 1]}…"
    updated = when(session.active_at, "H:i" if under_day else "")
    return fill(
        _CELLS,
        *(session.id, label),
        *(url, title, mark_safe("".join(_notes(session)))),
        fill("<td>{}</td>", session.source.owner or UNKNOWN) if with_person else "",
        shape_strip(session),
        *("" if session.tool_errors else " wide-only", _failed(session, url)),
        *(_if_unknown(session.active_ms), duration(session.active_ms)),
        *(_if_unknown(cost), money(cost, session.total_cost_is_estimate)),
        updated if session.ended_at else fill("~{}", updated),
    )


def signals(session: Session) -> list[tuple[str, str, str]]:
    """What is unusual about a session: each signal's name, its words and its tone."""
    words = {"repeated_failures": f"same call failed {session.repeated_failures:,} times"}
    return [
        (name, words.get(name) or SIGNALS[name][0].lower(), "bad" if name in FAILURE_SIGNALS else "warn")
        for name in signals_of(session)
    ]


def _notes(session: Session) -> Iterator[SafeString]:
    """The signals come first, because the end of a long line is clipped."""
    source, files, subagents = session.source, session.files_changed, session.subagent_count
    notes = [session.project, session.branch, session.folder, source.format.label, session.agent]
    notes.append("subagent" * session.is_subagent)
    changes = f"{counted(files, 'file')} +{session.lines_added:,} −{session.lines_removed:,}" if files else ""
    notes += [changes, counted(subagents, "subagent") if subagents else ""]
    notes += [
        "" if session.ended_at else "dated by its file",
        "archived here" * session.archived,
        "sample" * source.sample,
    ]
    yield from (fill('<span class="{}">{}</span>', tone, words) for _, words, tone in signals(session))
    yield from (fill("<span>{}</span>", note) for note in notes if note)


def _failed(session: Session, url: str) -> SafeString:
    failed, calls = number(session.tool_errors), number(session.tool_calls)
    if not session.tool_errors:
        return fill('<span class="muted">{}</span>', f"{failed}/{calls}" if session.tool_calls else UNKNOWN)
    link = '<a class="plain" href="{}?show=failures"><span class="bad">{}</span><span class="muted">/{}</span></a>'
    return fill(link, url, failed, calls)


def _if_unknown(value: int | None) -> str:
    return " muted wide-only" if value is None else ""
