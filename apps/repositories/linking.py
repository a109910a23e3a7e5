"""Storing the links of the commits that are new, or that a new step may have led to. `matching` has the rules."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from django.db import transaction

from apps.core.bulk import in_batches
from apps.core.locks import lock
from apps.core.long_writes import long_write
from apps.jobs.runner import check_stop
from apps.lib.text import bounded, safe_text
from apps.repositories import history, lines, matching
from apps.repositories.candidates import Candidates, candidates_for, written_before
from apps.repositories.git import GitError
from apps.repositories.matching import Edit, Overlap
from apps.repositories.models import Commit, Evidence, Link, LinkedFile, OpenedPull, PrintedCommit, Repository

COMMITS_AT_ONCE = 200

Changed = dict[str, set[int]]  # The hashes of a commit's lines, by path.


class Clue(NamedTuple):
    evidence: Evidence
    row: OpenedPull | PrintedCommit | Edit  # It has the session and the step.


def link_repository(source_id: int) -> None:
    """Link a repository's waiting commits, the latest first. If git cannot read it, they go on waiting."""
    waiting = Commit.objects.filter(repository=source_id, is_linked=False).order_by("-committed_at")
    if not waiting.exists():
        return
    with lock(f"sync-{source_id}"), long_write() as give_way, suppress(GitError):
        repository = Repository.objects.select_related("source").filter(pk=source_id).first()
        while repository and (commits := list(waiting[:COMMITS_AT_ONCE])):
            check_stop()
            _link(repository, commits)
            give_way()


def _link(repository: Repository, commits: Sequence[Commit]) -> None:
    changed: dict[str, Changed] = {}
    # Most of a long history is older than every session, and its diffs are never read.
    if written_before(commits).exists():
        changed = _changed_lines(repository, commits)
        _note_pulls(repository, commits)
        for commit in commits:
            commit.file_names = sorted(map(lines.name_key, changed[commit.sha]))
    candidates = candidates_for(commits, repository.remote)
    found = []
    for commit in commits:
        found += _links_of(commit, changed.get(commit.sha, {}), candidates, repository.remote)
        commit.is_linked = True
    _store(commits, found)


def _changed_lines(repository: Repository, commits: Sequence[Commit]) -> dict[str, Changed]:
    # Where a shallow clone is cut, a commit seems to add every file.
    cut = set(history.shallow_ends(repository.folder))
    changes = history.changes_of(repository.folder, [commit.sha for commit in commits if commit.sha not in cut])
    changed = {}
    for commit in commits:
        changed[commit.sha] = {file.path: lines.committed_hashes(file.lines) for file in changes.get(commit.sha, [])}
    return changed


def _note_pulls(repository: Repository, commits: Sequence[Commit]) -> None:
    """Give each merged commit its pull request. Of one merged into another, the inner comes last and stays."""
    for merge in commits:
        if merge.merges_pull and merge.parents > 1 and merge.file_names is None:
            merged = history.shas_between(repository.folder, [f"{merge.sha}^1"], [f"{merge.sha}^2"])
            for shas in in_batches(merged):
                repository.commits.filter(sha__in=shas, merges_pull=None).update(pull=merge.merges_pull)


def _links_of(commit: Commit, changed: Changed, candidates: Candidates, remote: str) -> list[tuple[Link, Overlap]]:
    """Make one link for each top session that has a clue, from its strongest and latest one."""
    of_lines = sum(map(len, changed.values()))
    overlaps = matching.overlaps(commit, changed, candidates.edits_by_name, candidates.top_of)
    clues = _printed_clues(commit, candidates, remote)
    for overlap in overlaps.values():
        if evidence := overlap.evidence(of_lines):
            clues.append(Clue(evidence, overlap.last_edit))
    clues_by_top = defaultdict(list)
    for clue in sorted(clues, key=lambda clue: (clue.evidence, clue.row.step_id), reverse=True):
        if clue.evidence == Evidence.HASH or clue.row.session_id not in candidates.elsewhere:
            clues_by_top[candidates.top_of[clue.row.session_id]].append(clue)
    found = []
    for top_id, own_clues in clues_by_top.items():
        strongest = own_clues[0]
        overlap = overlaps.get(top_id, Overlap())
        link = Link(
            commit=commit,
            session_id=top_id,
            step_session_id=strongest.row.session_id,
            step_id=strongest.row.step_id,
            printed=next((clue.row for clue in own_clues if isinstance(clue.row, PrintedCommit)), None),
            evidence=strongest.evidence,
            lines=overlap.lines,
            of_lines=of_lines,
            weight=overlap.weight(commit),
        )
        found.append((link, overlap))
    return found


def _printed_clues(commit: Commit, candidates: Candidates, remote: str) -> list[Clue]:
    clues = []
    for pull in candidates.pulls:
        if matching.merges(commit, pull, remote):
            clues.append(Clue(Evidence.PULL, pull))
    for printed in candidates.printed:
        if evidence := matching.printed_evidence(commit, printed):
            clues.append(Clue(evidence, printed))
    return clues


@transaction.atomic
def _store(commits: Sequence[Commit], found: Sequence[tuple[Link, Overlap]]) -> None:
    """Replace these commits' links. If a session was purged meanwhile this fails, and the job runs again."""
    Link.objects.filter(commit__in=commits).delete()
    Link.objects.bulk_create([link for link, _ in found])
    files = []
    for link, overlap in found:
        for path, count, edit in overlap.shares:
            shown = bounded(safe_text(path))
            files.append(
                LinkedFile(link=link, session_id=edit.session_id, step_id=edit.step_id, path=shown, lines=count)
            )
    LinkedFile.objects.bulk_create(files)
    Commit.objects.bulk_update(commits, ["file_names", "is_linked"])
