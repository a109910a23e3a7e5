"""A source's sessions under their aliases, each with how far it may leave this machine."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import F, OuterRef, Subquery

from apps.ingest.added_facts import EARLIER_HOLDERS
from apps.projects.choices import WHEREABOUTS_COLUMNS, whereabouts_of
from apps.push.client.identity import Sender
from apps.push.client.rules import Allowance, Rules
from apps.sessions.ids import packed_id
from apps.sessions.models import NOBODY, Session, Step
from apps.sources.models import Source, Visibility
from apps.sources.sharing import narrowest
from apps.usage.models import Request

_STATE = ("revision", "step_count", "active_at", "shares_history")
_COLUMNS = (
    "source",
    "unit",
    "native_id",
    "parent",
    "parent_native_id",
    "visibility",
    "withheld",
    "copy_of",
    "identity",
)


@dataclass(frozen=True, slots=True)
class Listed:
    session: Session  # With few columns.
    lineage: list[Session]  # Itself, then the sessions whose subagent it is.
    alias: str
    parent_alias: str | None
    formerly: list[str]
    allowance: Allowance
    mark: str

    @property
    def offered(self) -> str:
        return self.allowance.offered


def list_sessions(sender: Sender, source: Source, rules: Rules) -> list[Listed]:
    """List the sessions, the most recently active first."""
    rows = source.sessions.only(*_COLUMNS, *_STATE, *WHEREABOUTS_COLUMNS).annotate(
        first_id=F("pk") * packed_id(1, 0) + 1,
        first_key=Subquery(Step.objects.filter(pk=OuterRef("first_id")).values("key")),
        first_at=Subquery(Request.objects.filter(pk=OuterRef("first_id")).values("at_ms")),
        earlier=F(f"facts__{EARLIER_HOLDERS}"),
    )
    sessions: dict[int, Any] = {row.pk: row for row in rows.order_by("-active_at", "pk")}
    aliases = {
        pk: alias_of_session(sender, source, row.native_id, row.first_key, row.first_at, row.earlier)
        for pk, row in sessions.items()
    }
    in_use = set(aliases.values())
    listing = []
    for session in sessions.values():
        lineage = [session]
        while lineage[-1].parent_id in sessions:
            lineage.append(sessions[lineage[-1].parent_id])
        parent_alias = aliases.get(session.parent_id or 0)
        if not parent_alias and session.parent_native_id:
            parent_alias = alias_of_session(sender, source, session.parent_native_id)
        formerly = []
        if source.format.reuses_ids:
            formerly = [alias_of_session(sender, source, session.native_id, key) for key in (session.first_key, None)]
        allowance = allowance_of(lineage, source, rules)
        state = [getattr(session, name) for name in _STATE]
        mark = sender.alias("mark", allowance.offered, source.created_at, session.pk, session.parent_id, *state)
        unused = [alias for alias in formerly if alias not in in_use]
        listing.append(Listed(session, lineage, aliases[session.pk], parent_alias, unused, allowance, mark))
    return listing


def allowance_of(lineage: Sequence[Session], source: Source, rules: Rules) -> Allowance:
    """Say how far a session may leave: no further than it is shared on this machine itself.

    A subagent goes with its parent, unless it ran in a project for which less is chosen.
    """
    *subagents, top = lineage
    limit = top.visibility
    if top.visibility == NOBODY:
        original = Session.objects.filter(pk=top.copy_of_id or 0).values_list("visibility", "source__visibility")
        limit = narrowest(*original.first() or [Visibility.PRIVATE])
    chosen = [rules.choices.for_project(whereabouts_of(each, source.path)) for each in subagents if each.cwd]
    limit = narrowest(limit, source.visibility, *filter(None, chosen))
    return rules.allowance(whereabouts_of(top, source.path), limit)


def alias_of_session(
    sender: Sender,
    source: Source,
    native_id: str,
    first_key: str | None = None,
    first_at: int | None = None,
    earlier: int | None = None,
) -> str:
    """Return a session's alias. Where ids are reused, its first step and first request's time tell it apart.

    Elsewhere only Tracedesk gives an id again, and counts the `earlier` sessions that had it.
    """
    told_apart_by = (first_key, first_at) if source.format.reuses_ids else earlier
    return sender.alias("session", source.kind, source.path, native_id, told_apart_by)
