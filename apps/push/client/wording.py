"""A push and this machine's projects, in words for a terminal."""

from collections.abc import Iterator, Sequence, Set

from django.template.defaultfilters import filesizeformat

from apps.core.templatetags.formats import counted
from apps.projects.own_projects import OwnProject
from apps.push.client.rules import Rules
from apps.push.client.run import PushReport
from apps.push.client.stores import own_sources, projects_here
from apps.push.models import Sent
from apps.sessions.models import NOBODY, Session
from apps.sources.models import Visibility
from apps.sources.sharing import narrowest, widest
from apps.stores.registry import PROJECT

MAX_NAMES = 5
MAX_NAME_WIDTH = 32


def outcome(report: PushReport, dry_run: bool) -> str:
    source = report.source
    name = f"{source.format.label} store at {source.path}"
    if source.kind == PROJECT:
        name = f"Configs in {source.path}"
    if report.purged:
        return f"{name}: purged on the server, so nothing is sent"
    parts = [*_what_moved(report, dry_run), *_on_the_server(report)]
    return f"{name}: {', '.join(parts)}"


def _what_moved(report: PushReport, dry_run: bool) -> Iterator[str]:
    withdrawal = report.withdrawal
    if sent := _counts(report.sessions, report.configs):
        size = filesizeformat(report.size).replace("\xa0", " ")
        yield f"{'would send' if dry_run else 'sent'} {sent} ({size})"
    if taken := _counts(len(withdrawal.totals | withdrawal.private), len(withdrawal.configs)):
        yield f"{'would withdraw' if dry_run else 'withdrew'} the text of {taken}"
    if withdrawal.elsewhere:
        copies = counted(len(withdrawal.elsewhere), "session")
        yield f"{'would hide' if dry_run else 'hid'} {copies} that another of your machines has pushed"
    if withdrawal.purged:
        yield f"{'would purge' if dry_run else 'purged'} {counted(len(withdrawal.purged), 'session')} there too"
    if sent or withdrawal:
        return
    if report.failures:
        yield "nothing was sent"
    elif report.source.visibility == Visibility.PRIVATE:
        yield "private, so it stays on this machine"
    elif report.offered == Visibility.PRIVATE:
        yield "nothing is shared, so it stays on this machine"
    else:
        yield "up to date"


def _on_the_server(report: PushReport) -> Iterator[str]:
    if report.offered == Visibility.TOTALS:
        yield "totals only"
    if report.left_shared:
        yield f"{report.left_shared:,} pushed earlier and still shared (`tracedesk unshare FOLDER` withdraws them)"
    if report.purged_sessions:
        yield f"{report.purged_sessions:,} purged on the server"
    if narrowest(report.offered, report.ceiling) != report.offered:
        yield f"narrowed to {report.ceiling} on the server"
    elif report.narrowed_sessions:
        yield f"{report.narrowed_sessions:,} shared less on the server (see Settings → Sharing there)"


def _counts(sessions: int, configs: int) -> str:
    counts = {"session": sessions, "config": configs}
    return " and ".join(counted(count, noun) for noun, count in counts.items() if count)


def names_of(projects: Sequence[OwnProject]) -> str:
    names = ", ".join(project.name for project in projects[:MAX_NAMES])
    return f"{names} and {len(projects) - MAX_NAMES:,} more" if len(projects) > MAX_NAMES else names


def project_lines(projects: Sequence[OwnProject] | None = None, *, numbered: bool = False) -> Iterator[str]:
    """Tabulate the projects with what leaves of each, and say what holds for the rest."""
    rules = Rules()
    projects = projects_here() if projects is None else projects
    pushed = _pushed_sessions()
    width = min(MAX_NAME_WIDTH, max((len(project.name) for project in projects), default=0))
    for number, project in enumerate(projects, start=1):
        sessions = [session for session in project.sessions if session.visibility != NOBODY]
        count = counted(len(sessions), "session")
        sharing = _sharing_of(project, rules, pushed)
        line = f"{project.name:<{width}}  {count:>14}  {sharing:<13}  {_folders_of(project)}"
        if withheld := sum(session.withheld for session in sessions):
            line += f" ({withheld:,} withheld)"
        yield f"{number:>3}  {line}" if numbered else f"  {line}"
    if not numbered:
        yield from _the_rest(rules)


def _pushed_sessions() -> set[int]:
    sent = set(Sent.objects.values_list("source", "native_id"))
    sessions = Session.objects.filter(parent=None).values_list("pk", "source", "native_id")
    return {pk for pk, source_id, native_id in sessions if (source_id, native_id) in sent}


def _sharing_of(project: OwnProject, rules: Rules, pushed: Set[int]) -> str:
    """One that was pushed under a choice that is now forgotten may still be read on the server."""
    chosen = rules.choice_for_project(project)
    if not chosen:
        was_pushed = any(session.pk in pushed for session in project.sessions)
        return "Not chosen" if was_pushed else str(Visibility.PRIVATE.label)
    return str(Visibility(narrowest(chosen, widest(*(source.visibility for source in project.sources)))).label)


def _folders_of(project: OwnProject) -> str:
    first, *others = sorted(project.folders)
    return f"{first} and {len(others)} more" if others else first


def _the_rest(rules: Rules) -> Iterator[str]:
    if rules.identity.shares_all:
        yield "New projects are shared."
    elif rules.identity.shares_team_repositories:
        yield "New projects are shared if the team has their repository, and are otherwise private."
    else:
        yield "New projects are private until you run `tracedesk share FOLDER`."
    if shared := [source.path for source in rules.stores_sharing_configs()]:
        yield f"Personal instruction files and configs are shared from {', '.join(shared)}."
    else:
        yield "Personal instruction files and configs stay on this machine."
    for source in own_sources():
        if source.kind != PROJECT and source.visibility == Visibility.PRIVATE:
            command = f"tracedesk import {source.path} --visibility team"
            yield f"The {source.format.label} store is private here. To choose among its projects, run: {command}"
