"""Which sessions used an entry, and how often that went wrong."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db.models import BooleanField, Count, F, Q, QuerySet, Sum
from django.db.models.expressions import RawSQL
from django.utils import timezone

from apps.accounts.models import User
from apps.configfiles.schema import Kind
from apps.configs.models import Entry, Revision
from apps.configs.scopes import reach, reaches, shadowers
from apps.core.times import to_ms
from apps.sessions.ids import NUMBER_BITS
from apps.sessions.models import Session, SessionQuerySet, Step
from apps.sources.models import Source
from apps.stores import records
from apps.stores.calls import mcp_parts
from apps.usage.models import QUARTER_MS, ToolUse

RECENT = timedelta(days=30)
_SESSION_OF_STEP = F("id").bitrightshift(NUMBER_BITS)
SKILL_CONTEXT = "Skill: "
# Word for word the condition of the index configs_skill_steps, or the database would read every step.
IS_SKILL_STEP = (
    "(kind = 'command' OR (kind = 'call' AND lower(name) IN ('skill', 'load_skill', 'activate_skill'))"
    " OR (kind = 'context' AND substr(name, 1, 7) = 'Skill: '))"
)


@dataclass(frozen=True, slots=True)
class Figures:
    """Calls of a server or skill; for anything else sessions, of which those with a failed call count as failures."""

    uses: int | None = None  # In the last 30 days. None: the store does not record it.
    failures: int | None = None
    never_used: bool = False


class _Tally(NamedTuple):
    source_id: int
    cwd: str
    name: str
    uses: int
    failures: int
    judged: int  # The recent uses whose outcome is known.


def sessions_using(entry: Entry, user: User) -> SessionQuerySet:
    """The sessions, subagents included, that this person may read and that used the entry under any of its names."""
    sessions = Session.objects.visible_to(user).filter(reach(entry))
    for stronger in shadowers([entry], user)[entry.pk]:
        sessions = sessions.exclude(reach(stronger))
    names = names_of([entry])[entry.pk]
    if not is_recorded(entry):
        return sessions.none()
    if entry.kind == Kind.AGENT:
        return sessions.filter(agent__in=names)
    if entry.kind == Kind.MCP_SERVER:
        tools = _mcp_calls().values_list("tool", flat=True).distinct()
        wanted = [tool for tool in tools if server_key(mcp_parts(tool)[0]) in map(server_key, names)]
        return sessions.filter(pk__in=ToolUse.objects.filter(tool__in=wanted).values("session"))
    if entry.kind == Kind.SKILL:
        steps = _skill_steps().filter(Q(*map(_uses_skill, names), _connector=Q.OR))
        return sessions.filter(pk__in=steps.values(session=_SESSION_OF_STEP))
    return sessions


def is_recorded(entry: Entry) -> bool:
    """crabtalk calls every MCP tool through one tool of its own, and does not say which server answered."""
    return not (entry.kind == Kind.MCP_SERVER and entry.source.kind == "crabtalk")


def figures_of(entries: Sequence[Entry], user: User, stronger: dict[int, list[Entry]]) -> dict[int, Figures]:
    """By entry id, in a number of queries that does not depend on the entries. `stronger` is their `shadowers`."""
    sources = Source.objects.visible_to(user).in_bulk()
    names, since = names_of(entries), timezone.now() - RECENT
    sessions = Session.objects.filter(source__in=sources)
    counters = {Kind.MCP_SERVER: _server_tallies, Kind.SKILL: _skill_tallies}
    tallies: dict[object, dict[str, list[_Tally]]] = {}
    figures = {}
    for entry in entries:
        counter = counters.get(Kind(entry.kind), _session_tallies)
        if counter not in tallies:
            tallies[counter] = defaultdict(list)
            for tally in counter(sessions, since):
                tallies[counter][tally.name].append(tally)
        by_name = tallies[counter]
        keys = set(map(server_key, names[entry.pk])) if entry.kind == Kind.MCP_SERVER else names[entry.pk]
        own = [
            tally
            for key in (keys if entry.has_name else list(by_name))
            for tally in by_name[key]
            if reaches(entry, sources[tally.source_id], tally.cwd)
            and not any(reaches(other, sources[tally.source_id], tally.cwd) for other in stronger[entry.pk])
        ]
        figures[entry.pk] = _summed(own) if is_recorded(entry) else Figures()
    return figures


def names_of(entries: Sequence[Entry]) -> dict[int, set[str]]:
    """Sessions keep the name that an entry had. A former name counts until another entry takes it."""
    names = {entry.pk: {entry.handle} for entry in entries}
    sources = {entry.source_id for entry in entries}
    former = Revision.objects.filter(entry__source__in=sources).exclude(name=F("entry__name"))
    taken = set(Entry.objects.present().filter(source__in=sources).values_list("source", "kind", "name"))
    for pk, source, kind, name in former.values_list("entry", "entry__source", "entry__kind", "name").distinct():
        if pk in names and (source, kind, name) not in taken:
            names[pk].add(name)
    return names


def server_key(name: str) -> str:
    """Agents put an underscore for what a tool's name cannot hold, and differ on what that is."""
    return re.sub(r"\W", "_", name, flags=re.ASCII)


def _summed(tallies: list[_Tally]) -> Figures:
    uses, failures = sum(each.uses for each in tallies), sum(each.failures for each in tallies)
    is_known = not uses or any(each.judged for each in tallies)
    return Figures(uses, failures if is_known else None, never_used=not tallies)


def _session_tallies(sessions: SessionQuerySet, since: datetime) -> Iterator[_Tally]:
    recent, failed = Q(active_at__gte=since), Q(tool_errors__gt=0) | Q(ended_in_error=True)
    rows = sessions.values_list("source", "cwd", "agent").annotate(
        uses=Count("pk", filter=recent),
        failures=Count("pk", filter=recent & failed),
        judged=Count("pk", filter=recent & (failed | Q(tool_errors__isnull=False))),
    )
    return (_Tally(*row) for row in rows.order_by())


def _mcp_calls() -> QuerySet[ToolUse]:
    return ToolUse.objects.filter(tool__startswith="mcp__")


def _server_tallies(sessions: SessionQuerySet, since: datetime) -> Iterator[_Tally]:
    recent = Q(quarter__gte=to_ms(since) // QUARTER_MS)
    rows = _mcp_calls().filter(session__in=sessions).values_list("session__source", "session__cwd", "tool")
    sums = {f"recent_{name}": Sum(name, filter=recent, default=0) for name in ("calls", "errors", "successes")}
    for source_id, cwd, tool, calls, errors, successes in rows.annotate(**sums).order_by():
        yield _Tally(source_id, cwd, server_key(mcp_parts(tool)[0]), calls, errors, errors + successes)


def _skill_steps() -> QuerySet[Step]:
    return Step.objects.filter(RawSQL(IS_SKILL_STEP, (), BooleanField()), gone=False, inherited=False)


def _uses_skill(name: str) -> Q:
    typed = Q(summary=f"/{name}") | Q(summary__startswith=f"/{name} ")
    return (
        Q(kind=records.Kind.CALL, summary__in=[name, f"/{name}"])
        | Q(typed, kind=records.Kind.COMMAND)
        | Q(kind=records.Kind.CONTEXT, name=SKILL_CONTEXT + name)
    )


def _skill_tallies(sessions: SessionQuerySet, since: datetime) -> Iterator[_Tally]:
    steps = _skill_steps()
    known = sessions.filter(pk__in=steps.values(session=_SESSION_OF_STEP)).values_list(
        "pk", "source", "cwd", "active_at"
    )
    places = {row[0]: row[1:] for row in known}
    for step in steps.only("kind", "name", "summary", "status", "at_ms"):
        if step.session_id in places:
            source_id, cwd, active_at = places[step.session_id]
            is_recent, has_failed = (step.at or active_at) >= since, step.status == records.Status.FAILED
            is_judged = step.status != records.Status.UNKNOWN
            yield _Tally(source_id, cwd, _skill_of(step), is_recent, is_recent and has_failed, is_recent and is_judged)


def _skill_of(step: Step) -> str:
    if step.kind == records.Kind.CONTEXT:
        return step.name.removeprefix(SKILL_CONTEXT)
    return (step.summary.partition(" ")[0] if step.kind == records.Kind.COMMAND else step.summary).removeprefix("/")
