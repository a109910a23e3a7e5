"""Fetching what sessions did around the time of some commits, to compare with them."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Q, QuerySet

from apps.core.bulk import in_batches
from apps.lib.paths import is_absolute
from apps.repositories import lines
from apps.repositories.matching import CLOCK_SLACK, LONGEST_WAIT, Edit
from apps.repositories.models import Commit, OpenedPull, PrintedCommit, Written
from apps.sessions.models import Session

PRINTED_LENGTHS = (7, 8, 9, 10, 11, 12, 64)  # Git prints more of a hash as a repository grows.


@dataclass(frozen=True, slots=True)
class Candidates:
    edits_by_name: dict[int, list[Edit]]
    printed: list[PrintedCommit]
    pulls: list[OpenedPull]
    top_of: dict[int, int]  # For each of their sessions, the one that it folds into.
    elsewhere: set[int]  # The sessions that worked in another repository. Only a hash links them.


def period_of(commits: Sequence[Commit]) -> tuple[datetime, datetime]:
    """Return the times between which a step may have led to one of these commits."""
    earliest = min(commit.authored_at for commit in commits) - LONGEST_WAIT
    latest = max(commit.committed_at for commit in commits) + CLOCK_SLACK
    return earliest, latest


def written_before(commits: Sequence[Commit]) -> QuerySet[Written]:
    return Written.objects.own().filter(at__range=period_of(commits))


def candidates_for(commits: Sequence[Commit], remote: str) -> Candidates:
    """Fetch the candidates for commits whose `file_names` are set, in the repository with this remote."""
    edits = _edits_by_name(commits)
    earliest, latest = period_of(commits)
    starts = {commit.sha[:length] for commit in commits for length in PRINTED_LENGTHS}
    may_match = Q(ended_at__gte=earliest, began_at__lte=latest) | Q(sha__in=starts)
    printed = list(PrintedCommit.objects.own().filter(may_match).order_by("step"))
    numbers = {commit.merges_pull for commit in commits if commit.merges_pull}
    pulls = list(OpenedPull.objects.own().filter(number__in=numbers).order_by("step"))
    session_ids = {row.session_id for row in printed} | {row.session_id for row in pulls}
    for of_one_name in edits.values():
        session_ids.update(edit.session_id for edit in of_one_name)
    sessions = _with_ancestors(session_ids)
    top_of = {pk: _top(pk, sessions) for pk in sessions}
    elsewhere = {pk for pk, session in sessions.items() if _is_other_repository(session.remote, remote)}
    return Candidates(edits, printed, pulls, top_of, elsewhere)


def _edits_by_name(commits: Sequence[Commit]) -> dict[int, list[Edit]]:
    names = {name for commit in commits for name in commit.file_names or ()}
    edits = defaultdict(list)
    for some in in_batches(list(names)):
        for row in written_before(commits).filter(name__in=some):
            edits[row.name].append(Edit(row.session_id, row.step_id, row.path, row.at, lines.unpacked(row.hashes)))
    return edits


def _with_ancestors(session_ids: Collection[int]) -> dict[int, Session]:
    sessions: dict[int, Session] = {}
    wanted = set(session_ids)
    while wanted:
        found = Session.objects.only("parent", "remote").in_bulk(wanted)
        sessions |= found
        wanted = {session.parent_id for session in found.values() if session.parent_id} - sessions.keys()
    return sessions


def _top(session_id: int, sessions: dict[int, Session]) -> int:
    line = [session_id]
    while (parent_id := sessions[line[-1]].parent_id) and parent_id in sessions and parent_id not in line:
        line.append(parent_id)
    return line[-1]


def _is_other_repository(theirs: str, ours: str) -> bool:
    """Whether two remotes are known to differ. A fork, or a repository that has changed owner, keeps its name."""
    if not theirs or not ours or is_absolute(theirs):
        return False
    return _bare_name(theirs) != _bare_name(ours)


def _bare_name(remote: str) -> str:
    return "".join(filter(str.isalnum, remote.rpartition("/")[2].lower()))
