"""The rules that tie a commit to a session. Time is never evidence: it only rules out what cannot have led to it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

from apps.repositories.lines import is_same_file, name_key
from apps.repositories.models import Commit, Evidence, OpenedPull, PrintedCommit

CLOCK_SLACK = timedelta(minutes=2)
LONGEST_WAIT = timedelta(days=30)  # From an edit to the commit that has it. A squash can come weeks later.
USUAL_WAIT = timedelta(days=3)  # An older edit has mostly gone into an earlier commit, unless this one is a squash.
HALF_WEIGHT_AFTER = timedelta(days=1)
MIN_SHARE = 0.3  # Of a commit's lines.
MIN_WHOLE_LINES = 5  # From edits of which the commit has at least half, which common lines seldom add up to.
FEW_LINES = 3  # So many are a hint, if they are also the next share and were written shortly before.
MIN_SHARE_OF_FEW = 0.02
SHORTLY_BEFORE = timedelta(days=1)
TELLING_SUBJECT = 30  # Characters. Two people seldom write the same subject at this length.


class Edit(NamedTuple):
    session_id: int
    step_id: int
    path: str
    at: datetime
    hashes: frozenset[int]


class FileMatch(NamedTuple):
    path: str
    lines: int
    edit: Edit  # The one that has the most of them.


@dataclass(slots=True)
class Overlap:
    """What one session, with its subagents, wrote of a commit."""

    files: list[FileMatch] = field(default_factory=list)
    shares: list[FileMatch] = field(default_factory=list)  # The same lines, each with the edit that brought it.
    whole_lines: int = 0
    recent_lines: int = 0

    @property
    def lines(self) -> int:
        return sum(file.lines for file in self.files)

    @property
    def last_edit(self) -> Edit:
        return max((file.edit for file in self.files), key=lambda edit: (edit.at, edit.step_id))

    def evidence(self, of_lines: int) -> Evidence | None:
        if self.lines >= MIN_SHARE * of_lines or self.whole_lines >= MIN_WHOLE_LINES:
            return Evidence.LINES
        if self.recent_lines >= max(FEW_LINES, MIN_SHARE_OF_FEW * of_lines):
            return Evidence.FEW_LINES
        return None

    def add(self, commit: Commit, path: str, hashes: set[int], edits: Iterable[Edit]) -> None:
        """Count the lines that a session's edits share with one file of the commit."""
        shared = {edit: hashes & edit.hashes for edit in edits}
        every: set[int] = set()
        whole: set[int] = set()
        recent: set[int] = set()
        for edit, lines in shared.items():
            every |= lines
            age = commit.authored_at - edit.at
            if 2 * len(lines) >= len(edit.hashes) and (age <= USUAL_WAIT or commit.merges_pull):
                whole |= lines
            if -CLOCK_SLACK <= age <= SHORTLY_BEFORE:
                recent |= lines
        largest = max(shared, key=lambda edit: (len(shared[edit]), edit.at, edit.step_id))
        self.files.append(FileMatch(path, len(every), largest))
        self.shares += _shares(path, shared)
        self.whole_lines += len(whole)
        self.recent_lines += len(recent)

    def weight(self, commit: Commit) -> float:
        """Count the lines, for less the older they are: a session may have written them for an earlier commit."""
        if not self.files:
            return 0
        return self.lines / (1 + abs(commit.authored_at - self.last_edit.at) / HALF_WEIGHT_AFTER)


def _shares(path: str, shared: Mapping[Edit, set[int]]) -> list[FileMatch]:
    """Give each line to the first edit that has it and went at least half into the commit, or else to the largest."""
    in_order = sorted(shared, key=lambda edit: (edit.at, edit.step_id))
    whole = [edit for edit in in_order if 2 * len(shared[edit]) >= len(edit.hashes)]
    largest_first = sorted(shared, key=lambda edit: (len(shared[edit]), edit.at, edit.step_id), reverse=True)
    given: set[int] = set()
    shares = []
    for edit in [*whole, *largest_first]:
        if lines := shared[edit] - given:
            shares.append(FileMatch(path, len(lines), edit))
            given |= lines
    return shares


def overlaps(
    commit: Commit,
    changed: Mapping[str, set[int]],
    edits_by_name: Mapping[int, Sequence[Edit]],
    top_of: Mapping[int, int],
) -> dict[int, Overlap]:
    """Compare a commit's lines, by path, with the edits before it. The result is by the id of the top session."""
    earliest = commit.authored_at - LONGEST_WAIT
    latest = commit.committed_at + CLOCK_SLACK
    found: dict[int, Overlap] = defaultdict(Overlap)
    for path, hashes in changed.items():
        edits_by_session = defaultdict(list)
        for edit in edits_by_name.get(name_key(path), ()):
            is_possible = earliest <= edit.at <= latest and edit.session_id in top_of
            if is_possible and not hashes.isdisjoint(edit.hashes) and is_same_file(edit.path, path):
                edits_by_session[top_of[edit.session_id]].append(edit)
        for session_id, edits in edits_by_session.items():
            found[session_id].add(commit, path, hashes, edits)
    return dict(found)


def printed_evidence(commit: Commit, printed: PrintedCommit) -> Evidence | None:
    """Say whether this is the commit that a transcript shows, or what an amend or a rebase has made of it."""
    has_hash = bool(printed.sha) and commit.sha.startswith(printed.sha)
    if not has_hash and not (printed.subject and commit.subject.startswith(printed.subject)):
        return None
    began = printed.began_at - CLOCK_SLACK
    ended = printed.ended_at + CLOCK_SLACK
    # A rewritten commit keeps the time at which it was first made, and has the time of the last rewrite beside it.
    was_rewritten = commit.authored_at < min(began, commit.committed_at - CLOCK_SLACK)
    is_in_time = began <= commit.committed_at and commit.authored_at <= ended
    is_same_subject = printed.subject == commit.subject
    if commit.parents > 1 and commit.subject.startswith(f"{printed.subject} into "):
        is_same_subject = True
    if has_hash and (is_same_subject or is_in_time):
        return Evidence.REWRITE if was_rewritten else Evidence.HASH
    if is_same_subject and is_in_time:
        return Evidence.REWRITE if was_rewritten else Evidence.MESSAGE
    is_squashed = commit.subject == f"{printed.subject} (#{commit.merges_pull})"
    is_soon_after = began <= commit.committed_at and commit.authored_at <= ended + LONGEST_WAIT
    if is_squashed and is_soon_after and len(printed.subject) >= TELLING_SUBJECT:
        return Evidence.MESSAGE
    return None


def merges(commit: Commit, pull: OpenedPull, remote: str) -> bool:
    """Whether a commit merges this pull request. In a repository with no known remote, the title must show it."""
    if commit.merges_pull != pull.number:
        return False
    if remote:
        return pull.remote == remote
    return commit.subject == f"{pull.title} (#{pull.number})"
