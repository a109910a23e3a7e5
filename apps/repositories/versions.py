"""Telling which commits are versions of one piece of work, after amends, rebases, cherry-picks and squashes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from apps.repositories.matching import CLOCK_SLACK, TELLING_SUBJECT
from apps.repositories.models import Link, PrintedCommit

Moment = tuple[int, int]  # A step's time in milliseconds, and its id, which orders the steps that have no time.
Edits = Mapping[int, set[Moment]]  # The edits that went into a commit, by the id of its link.


@dataclass(slots=True, eq=False)
class Work:
    """One commit, in all its versions."""

    rows: list[PrintedCommit] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    superseded: list[Link] = field(default_factory=list)  # Those of the commits that were squashed into it.

    @property
    def living(self) -> Link | None:
        """The version that a branch leads to. Of several, one that was merged, or else the latest."""
        links = [link for link in self.links if not link.commit.is_dropped]
        return max(links, key=_rank, default=None)

    def take(self, other: "Work") -> None:
        self.rows = sorted([*other.rows, *self.rows], key=_order)
        self.links += other.links
        self.superseded += other.superseded


def works_of(rows: Sequence[PrintedCommit], links: Sequence[Link]) -> list[Work]:
    """Group what some sessions printed and are linked to, as far as hashes, messages and commands tell."""
    links_by_row: dict[int | None, list[Link]] = {}
    for link in links:
        links_by_row.setdefault(link.printed_id, []).append(link)
    works: list[Work] = []
    undone: dict[int, int] = {}  # How many commits each session has taken back since its last one.
    for row in sorted(rows, key=_order):
        undone[row.session_id] = undone.get(row.session_id, 0) + row.undoes
        work = Work([row], links_by_row.pop(row.pk, []))
        if row.needs_proof and not work.links:
            continue
        for earlier in _replaced_by(work, works, undone.pop(row.session_id)):
            work.take(earlier)
            works.remove(earlier)
        works.append(work)
    for unprinted in links_by_row.values():
        works += [Work([], [link]) for link in unprinted if not link.commit.is_dropped]
    return _without_copies(works)


def may_have_squashes(works: Sequence[Work]) -> bool:
    """Whether `without_squashed` could change anything, so that it is worth fetching the edits."""
    living = [link for work in works if (link := work.living)]
    return bool(living) and len(works) > 1 and (len(living) < len(works) or any(map(_is_squash, living)))


def without_squashed(works: Sequence[Work], edits: Edits) -> list[Work]:
    """Fold each commit into the living one that has its edits, as after a squash or a new message by hand."""
    moments = sorted(_moment(row) for work in works for row in work.rows)
    heirs = [(work, link) for work in works if (link := work.living)]
    heirs.sort(key=lambda heir: heir[1].commit.committed_at)
    folds = []
    for work in works:
        shares = {}
        for heir, link in heirs:
            if heir is not work and _may_inherit(heir, link, work):
                shares[heir] = _shared_edits(work, edits.get(link.pk, set()), edits, moments)
        if any(shares.values()):
            folds.append((work, max(shares, key=shares.__getitem__)))
    # A commit that was itself squashed later passes on what it has taken, so those that are dead go first.
    for work, heir in sorted(folds, key=lambda fold: fold[0].living is not None):
        heir.take(Work(work.rows, [], [*work.links, *work.superseded]))
    folded = {work for work, _ in folds}
    return [work for work in works if work not in folded]


def _replaced_by(work: Work, earlier: Sequence[Work], undone: int) -> list[Work]:
    """List the earlier commits that a newly printed one takes the place of."""
    [row] = work.rows
    replaced = [other for other in earlier if any(_is_repeated(old, row) for old in other.rows)]
    # An amend that keeps its subject has named its commit, which in a rebase need not be the last one.
    if undone > 1 or (undone and not replaced):
        on_branch = [other for other in earlier if _is_same_branch(other.rows[-1], row)]
        replaced += [other for other in on_branch[-undone:] if other not in replaced]
    return [other for other in replaced if not _live_apart(other, work)]


def _is_repeated(old: PrintedCommit, new: PrintedCommit) -> bool:
    if old.sha and new.sha and (old.sha.startswith(new.sha) or new.sha.startswith(old.sha)):
        return True
    if not new.subject or old.subject != new.subject:
        return False
    return new.is_rewrite or len(new.subject) >= TELLING_SUBJECT


def _is_same_branch(old: PrintedCommit, new: PrintedCommit) -> bool:
    if old.branch and new.branch:
        return old.branch == new.branch
    is_detached = bool(new.sha) and not new.branch and bool(old.branch)
    return old.session_id == new.session_id and not is_detached


def _live_apart(one: Work, other: Work) -> bool:
    """Whether a repository shows them to be two commits. A rewrite keeps the time at which it was first made."""
    first, second = one.living, other.living
    return first is not None and second is not None and first.commit.authored_at != second.commit.authored_at


def _without_copies(works: Sequence[Work]) -> list[Work]:
    """Join those that a repository has as one commit, or as copies of one."""
    kept = []
    by_identity: dict[int, Work] = {}
    for work in works:
        identities = [link.commit.identity for link in work.links]
        first = next((by_identity[identity] for identity in identities if identity in by_identity), work)
        if first is work:
            kept.append(work)
        else:
            first.take(work)
        by_identity |= dict.fromkeys(identities, first)
    return kept


def _may_inherit(heir: Work, link: Link, work: Work) -> bool:
    """Whether a living commit, given with its link, can have taken the place of another."""
    if living := work.living:
        # The branch of a squashed pull request is often left standing.
        is_unmerged = living.commit.pull is None
        return is_unmerged and _is_squash(link) and living.commit.authored_at <= link.commit.committed_at
    if link.commit.committed_at < work.rows[-1].began_at - CLOCK_SLACK:
        return False
    if work.links or not heir.rows or _is_squash(link):
        return True
    # No repository has it, so it may be in one that was not added. A fix-up follows its commit on the same branch.
    return _order(heir.rows[0]) < _order(work.rows[0]) and _is_same_branch(heir.rows[0], work.rows[0])


def _shared_edits(work: Work, theirs: set[Moment], edits: Edits, moments: Sequence[Moment]) -> int:
    """Count the edits of a commit among another's. If no repository has it, they are those since the one before."""
    own = {edit for link in work.links for edit in edits.get(link.pk, ())}
    if own or work.living:
        shared = len(own & theirs)
        return shared if 2 * shared >= len(own) else 0
    first, last = _moment(work.rows[0]), _moment(work.rows[-1])
    before = max((moment for moment in moments if moment < first), default=(0, 0))
    return sum(before < edit <= last for edit in theirs)


def _is_squash(link: Link) -> bool:
    return link.commit.merges_pull is not None and link.commit.parents == 1


def _rank(link: Link) -> tuple[object, ...]:
    return link.commit.pull is not None, link.commit.committed_at, link.evidence, -link.commit_id


def _moment(row: PrintedCommit) -> Moment:
    return row.step.at_ms or 0, row.step_id


def _order(row: PrintedCommit) -> tuple[Moment, int]:
    return _moment(row), row.pk
