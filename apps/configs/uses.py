"""Finding the sessions that used an entry, and how often that went wrong."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import chain
from typing import NamedTuple

from django.db.models import Count, F, Q, QuerySet, Sum
from django.db.models.functions import Lower
from django.utils import timezone

from apps.accounts.models import User
from apps.configfiles.schema import ConfigKind
from apps.configs.models import Entry, Revision
from apps.configs.scopes import reach, reaches, shadowers
from apps.core.times import to_ms
from apps.sessions.filters import is_failing
from apps.sessions.ids import NUMBER_BITS
from apps.sessions.models import NAME_START, Session, SessionQuerySet, Step
from apps.sources.models import Source
from apps.stores.calls import Verb, mcp_parts, tool_names
from apps.stores.records import Kind, Status
from apps.stores.registry import FORMATS
from apps.usage.models import QUARTER_MS, ToolUse
from apps.usage.scope import Scope

RECENT = timedelta(days=30)

_IS_MCP_CALL = Q(tool__startswith="mcp__")
_NOT_JUDGED = (Status.UNKNOWN, Status.DENIED, Status.CANCELLED)
_SESSION_OF_STEP = F("id").bitrightshift(NUMBER_BITS)
_SKILL_CONTEXTS = [each.configs.skill_context for each in FORMATS.values() if each.configs.skill_context]


@dataclass(frozen=True, slots=True)
class Figures:
    """Calls of a server or skill; for anything else sessions, of which those in the Failing tab count as failures."""

    uses: int | None = None  # In the last 30 days. None: the store does not record it.
    failures: int | None = None
    never_used: bool = False


class CalledServer(NamedTuple):
    server: str  # As the tools name it.
    entry: Entry
    calls: int


class _Tally(NamedTuple):
    source_id: int
    cwd: str
    name: str
    uses: int
    failures: int
    judged: int  # The recent uses whose outcome is known.


def sessions_using(entry: Entry, user: User) -> SessionQuerySet:
    """Find the sessions, subagents included, that this person may read and that used the entry under any name."""
    if not is_recorded(entry):
        return Session.objects.none()
    sessions = Session.objects.visible_to(user).filter(reach(entry))
    for stronger in shadowers([entry], user)[entry.pk]:
        sessions = sessions.exclude(reach(stronger))
    names = names_of([entry])[entry.pk]
    if entry.kind == ConfigKind.AGENT:
        return sessions.filter(agent__in=names)
    if entry.kind == ConfigKind.MCP_SERVER:
        tools = ToolUse.objects.filter(_IS_MCP_CALL).values_list("tool", flat=True).distinct()
        wanted = [tool for tool in tools if _server_of(tool) in map(server_key, names)]
        return sessions.filter(pk__in=ToolUse.objects.filter(tool__in=wanted).values("session"))
    if entry.kind == ConfigKind.SKILL:
        return sessions.filter(pk__in=_skill_steps().filter(_loads_one_of(names)).values(session=_SESSION_OF_STEP))
    return sessions


def is_recorded(entry: Entry) -> bool:
    return not entry.dialect.why_no_uses


def figures_of(entries: Sequence[Entry], user: User, stronger: dict[int, list[Entry]]) -> dict[int, Figures]:
    """Count the entries' uses, by id, in a fixed number of queries. `stronger` is their `shadowers`."""
    sources = Source.objects.visible_to(user).in_bulk()
    names = names_of(entries)
    sessions = Session.objects.visible_to(user).filter(source__in=sources)
    counters = {ConfigKind.MCP_SERVER: _server_tallies, ConfigKind.SKILL: _skill_tallies}
    tallies: dict[object, dict[str, list[_Tally]]] = {}
    figures = {}
    for entry in entries:
        counter = counters.get(ConfigKind(entry.kind), _session_tallies)
        if counter not in tallies:
            tallies[counter] = defaultdict(list)
            for tally in counter(sessions, timezone.now() - RECENT):
                tallies[counter][tally.name].append(tally)
        wanted = names[entry.pk]
        if entry.kind == ConfigKind.MCP_SERVER:
            wanted = set(map(server_key, wanted))
        elif not entry.dialect.kind.has_names:
            wanted = set(tallies[counter])
        own = []
        for name in wanted:
            for tally in tallies[counter][name]:
                if _wins(entry, stronger[entry.pk], sources[tally.source_id], tally.cwd):
                    own.append(tally)
        figures[entry.pk] = _summed(own) if is_recorded(entry) else Figures()
    return figures


def servers_by_key(user: User) -> dict[str, list[Entry]]:
    servers = defaultdict(list)
    entries = Entry.objects.visible_to(user).present().filter(kind=ConfigKind.MCP_SERVER)
    for entry in entries.select_related("source").defer("fields_json").order_by("pk"):
        servers[server_key(entry.name)].append(entry)
    return dict(servers)


def called_servers(user: User, scope: Scope) -> list[CalledServer]:
    """Count each call for the config that wins in its session's store and folder. The most called comes first."""
    servers = servers_by_key(user)
    stronger = shadowers(list(chain(*servers.values())), user)
    uses = scope.only_readable().rows(ToolUse).filter(_IS_MCP_CALL)
    by_tool = uses.values_list("session__source", "session__cwd", "tool").annotate(count=Sum("calls"))
    calls: Counter[tuple[str, Entry]] = Counter()
    for source_id, cwd, tool, count in by_tool:
        server, _ = mcp_parts(tool)
        for entry in servers.get(server_key(server), ()):
            if _wins(entry, stronger[entry.pk], scope.sources[source_id], cwd):
                calls[server, entry] += count
    found = [CalledServer(server, entry, count) for (server, entry), count in calls.items()]
    return sorted(found, key=lambda each: (-each.calls, each.server, each.entry.pk))


def _wins(entry: Entry, stronger: Sequence[Entry], source: Source, cwd: str) -> bool:
    """Whether a session of that source, working in that folder, loads this entry rather than a stronger one."""
    return reaches(entry, source, cwd) and not any(reaches(other, source, cwd) for other in stronger)


def names_of(entries: Sequence[Entry]) -> dict[int, set[str]]:
    """List, by id, the names under which sessions know each entry. A former one counts until another entry takes it."""
    names = {entry.pk: {entry.handle} for entry in entries}
    sources = {entry.source_id for entry in entries}
    former = Revision.objects.filter(entry__source__in=sources).exclude(name=F("entry__name"))
    taken = set(Entry.objects.present().filter(source__in=sources).values_list("source", "kind", "name"))
    for pk, source, kind, name in former.values_list("entry", "entry__source", "entry__kind", "name").distinct():
        if pk in names and (source, kind, name) not in taken:
            names[pk].add(name)
    return names


def server_key(name: str) -> str:
    """Spell a server's name for comparing. Agents differ on what they replace by an underscore in a tool's name."""
    return re.sub(r"\W", "_", name, flags=re.ASCII)


def _server_of(tool: str) -> str:
    server, _ = mcp_parts(tool)
    return server_key(server)


def _summed(tallies: list[_Tally]) -> Figures:
    uses = sum(tally.uses for tally in tallies)
    if uses and not any(tally.judged for tally in tallies):
        return Figures(uses, failures=None)
    return Figures(uses, sum(tally.failures for tally in tallies), never_used=not tallies)


def _session_tallies(sessions: SessionQuerySet, since: datetime) -> Iterator[_Tally]:
    recent = Q(active_at__gte=since)
    failed = is_failing()
    rows = sessions.values_list("source", "cwd", "agent").annotate(
        uses=Count("pk", filter=recent),
        failures=Count("pk", filter=recent & failed),
        judged=Count("pk", filter=recent & (failed | Q(tool_errors__isnull=False))),
    )
    return map(_Tally._make, rows.order_by())


def _server_tallies(sessions: SessionQuerySet, since: datetime) -> Iterator[_Tally]:
    recent = Q(quarter__gte=to_ms(since) // QUARTER_MS)
    rows = ToolUse.objects.filter(_IS_MCP_CALL, session__in=sessions)
    sums = {f"recent_{name}": Sum(name, filter=recent, default=0) for name in ("calls", "errors", "successes")}
    by_tool = rows.values_list("session__source", "session__cwd", "tool").annotate(**sums).order_by()
    for source_id, cwd, tool, calls, errors, successes in by_tool:
        yield _Tally(source_id, cwd, _server_of(tool), calls, errors, errors + successes)


def _skill_steps() -> QuerySet[Step]:
    """Find the steps that may have loaded a skill: commands, calls of a skill tool, and a skill's text as context."""
    tools = tool_names(Verb.SKILL)
    may_load = Q(kind=Kind.COMMAND)
    may_load |= Q(kind=Kind.CALL, name_start__in=[tool[:4] for tool in tools], tool__in=tools)
    for prefix in _SKILL_CONTEXTS:
        may_load |= Q(kind=Kind.CONTEXT, name_start=prefix[:4].lower(), name__startswith=prefix)
    return Step.objects.alias(name_start=NAME_START, tool=Lower("name")).filter(may_load, gone=False, inherited=False)


def _loads_one_of(names: set[str]) -> Q:
    loads = Q()
    for name in names:
        loads |= Q(kind=Kind.CALL, summary__in=[name, f"/{name}"])
        loads |= Q(kind=Kind.COMMAND) & (Q(summary=f"/{name}") | Q(summary__startswith=f"/{name} "))
        loads |= Q(kind=Kind.CONTEXT, name__in=[prefix + name for prefix in _SKILL_CONTEXTS])
    return loads


def _skill_tallies(sessions: SessionQuerySet, since: datetime) -> Iterator[_Tally]:
    steps = _skill_steps()
    using = sessions.filter(pk__in=steps.values(session=_SESSION_OF_STEP))
    by_id = {row.pk: row for row in using.values_list("pk", "source", "cwd", "active_at", named=True)}
    for step in steps.only("kind", "name", "summary", "status", "at_ms"):
        if session := by_id.get(step.session_id):
            is_recent = (step.at or session.active_at) >= since
            has_failed = is_recent and step.status == Status.FAILED
            is_judged = is_recent and step.status not in _NOT_JUDGED
            yield _Tally(session.source, session.cwd, _skill_of(step), is_recent, has_failed, is_judged)


def _skill_of(step: Step) -> str:
    if step.kind == Kind.CALL:
        return step.summary.removeprefix("/")
    if step.kind == Kind.COMMAND:
        return step.summary.partition(" ")[0].removeprefix("/")
    return next((step.name.removeprefix(prefix) for prefix in _SKILL_CONTEXTS if step.name.startswith(prefix)), "")
