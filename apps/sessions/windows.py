"""A window of a transcript. Finding one is a range scan, so it costs the same in a session of any size."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from django.db.models import Q, QuerySet

from apps.lib.errors import Invalid
from apps.sessions.folds import Block, blocks_of, ends_folds
from apps.sessions.ids import MAX_NUMBER, packed_id
from apps.sessions.models import Session, Step, calls_that
from apps.stores.records import PROMPT_KINDS, Kind, Status, Verb

WINDOW_STEPS = 50
MAX_WINDOW_STEPS = 200  # A window grows up to this rather than end inside a fold.
STEPS_BEFORE_TARGET = 10
STEPS_AHEAD = 12

FAILURES = Q(status=Status.FAILED)
SHOWN = {
    "everything": Q(),
    "conversation": Q(kind__in=[*PROMPT_KINDS, Kind.REPLY, Kind.COMPACTION]) | calls_that(Verb.PLAN, Verb.QUESTION),
    "failures": Q(status__in=[Status.FAILED, Status.INTERRUPTED]),
    "denials": Q(status=Status.DENIED) | Q(correction=True, steer=False),
}


@dataclass(slots=True)
class Window:
    blocks: list[Block]
    has_earlier: bool = False
    has_later: bool = False

    @property
    def steps(self) -> list[Step]:
        return [step for block in self.blocks for step in block.steps]

    @property
    def first(self) -> int:
        return self.blocks[0].steps[0].position if self.blocks else 0

    @property
    def last(self) -> int:
        return self.blocks[-1].steps[-1].position if self.blocks else 0


def steps_between(session: Session, first: int = 1, last: int = MAX_NUMBER, show: str = "everything") -> QuerySet[Step]:
    """Select steps by position, both ends included. It is one range, since SQLite would scan by the wider of two."""
    if show not in SHOWN:
        raise Invalid("show", f"Give one of {', '.join(SHOWN)}.")
    start = packed_id(session.pk, 0)
    return Step.objects.filter(SHOWN[show], id__range=(start + first, start + min(last, MAX_NUMBER))).order_by("id")


def window_after(session: Session, position: int, show: str) -> Window:
    blocks, has_more = _nearest(steps_between(session, position + 1, show=show), WINDOW_STEPS, blocks_of)
    return Window(blocks, has_later=has_more)


def window_before(session: Session, position: int, show: str, size: int = WINDOW_STEPS) -> Window:
    backwards = steps_between(session, 1, position - 1, show).reverse()
    blocks, has_more = _nearest(backwards, size, lambda steps: reversed(list(blocks_of(steps[::-1]))))
    return Window(blocks[::-1], has_earlier=has_more)


def window_around(session: Session, position: int, show: str) -> Window:
    before = window_before(session, position, show, STEPS_BEFORE_TARGET)
    after = window_after(session, position - 1, show)
    return Window(list(blocks_of(before.steps + after.steps)), before.has_earlier, after.has_later)


def blocks_near(session: Session, changed: Sequence[Step], held: range, show: str) -> list[Block]:
    """The blocks that changed steps are in, and those beside them, since a fold may have grown or parted.

    `changed` is in order. Only the steps at the positions `held` count, as those are what a page has.
    """
    touched = set(changed)
    near = []
    reached = 0
    for step in changed:
        if step.position <= reached:
            continue
        window = window_around(session, step.position, show)
        blocks = list(blocks_of([each for each in window.steps if each.position > reached and each.position in held]))
        is_touched = [not touched.isdisjoint(block.steps) for block in blocks]
        near += [block for at, block in enumerate(blocks) if any(is_touched[max(0, at - 1) : at + 2])]
        reached = window.last if window.has_later else MAX_NUMBER
    return near


def _nearest(
    nearest_first: QuerySet[Step], size: int, fold: Callable[[list[Step]], Iterable[Block]]
) -> tuple[list[Block], bool]:
    """Return enough blocks, and whether steps lie beyond. It reads far ahead only if a fold may run on."""
    steps = list(nearest_first[: size + STEPS_AHEAD])
    blocks = _enough(fold(steps), size)
    if len(steps) == size + STEPS_AHEAD and not ends_folds(steps[_count(blocks) :]):
        steps = list(nearest_first[: MAX_WINDOW_STEPS + 1])
        blocks = _enough(fold(steps[:MAX_WINDOW_STEPS]), size)
    return blocks, _count(blocks) < len(steps)


def _enough(blocks: Iterable[Block], size: int) -> list[Block]:
    """Blocks of at least `size` steps in all, never parting repeats from the failure that they repeat."""
    taken: list[Block] = []
    for block in blocks:
        if size <= 0 and "repeats" not in (block.fold, taken[-1].fold):
            break
        taken.append(block)
        size -= len(block.steps)
    return taken


def _count(blocks: Iterable[Block]) -> int:
    return sum(len(block.steps) for block in blocks)
