"""A window of a transcript. Finding one is a range scan, so it costs the same in a session of any size."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from django.db.models import Q, QuerySet

from apps.lib.errors import Invalid
from apps.sessions.folds import Block, blocks_of, ends_folds
from apps.sessions.ids import MAX_NUMBER, packed_id
from apps.sessions.models import Session, Step
from apps.stores.records import Kind, Status

WINDOW_STEPS = 50
MAX_WINDOW_STEPS = 200  # A window grows up to this rather than end inside a fold.
STEPS_BEFORE_TARGET = 10
STEPS_AHEAD = 12

PROMPTS = Q(kind__in=[Kind.PROMPT, Kind.TASK, Kind.COMMAND])
FAILURES = Q(status=Status.FAILED)
SHOWN = {
    "everything": Q(),
    "conversation": Q(kind__in=[Kind.PROMPT, Kind.TASK, Kind.COMMAND, Kind.REPLY, Kind.COMPACTION]),
    "failures": Q(status__in=[Status.FAILED, Status.INTERRUPTED]),
}


@dataclass(frozen=True, slots=True)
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
    """By position, both ends included. One range, since SQLite would scan by the wider of two."""
    return _steps(show, *_ids(session, first, last)).order_by("id")


def window_after(session: Session, position: int, show: str) -> Window:
    blocks, more = _nearest(partial(_read, session, position + 1, MAX_NUMBER, show, "id"), WINDOW_STEPS, blocks_of)
    return Window(blocks, has_later=more)


def window_before(session: Session, position: int, show: str, size: int = WINDOW_STEPS) -> Window:
    backwards = partial(_read, session, 1, position - 1, show, "-id")
    blocks, more = _nearest(backwards, size, lambda steps: reversed(list(blocks_of(steps[::-1]))))
    return Window(blocks[::-1], has_earlier=more)


def window_around(session: Session, position: int, show: str) -> Window:
    before, after = (
        window_before(session, position, show, STEPS_BEFORE_TARGET),
        window_after(session, position - 1, show),
    )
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


def _ids(session: Session, first: int, last: int) -> tuple[int, int]:
    base = packed_id(session.pk, 0)
    return base + first, base + min(last, MAX_NUMBER)


def _steps(show: str, first_id: int, last_id: int) -> QuerySet[Step]:
    if show not in SHOWN:
        raise Invalid("show", f"Give one of {', '.join(SHOWN)}.")
    return Step.objects.filter(SHOWN[show], id__range=(first_id, last_id))


def _read(session: Session, first: int, last: int, show: str, order: str, count: int) -> list[Step]:
    return list(_steps(show, *_ids(session, first, last)).order_by(order)[:count])


def _nearest(
    read: Callable[[int], list[Step]], size: int, fold: Callable[[list[Step]], Iterable[Block]]
) -> tuple[list[Block], bool]:
    """Enough blocks, and whether steps lie beyond. It reads far ahead only if a fold may run on."""
    steps = read(size + STEPS_AHEAD)
    blocks = _enough(fold(steps), size)
    if len(steps) == size + STEPS_AHEAD and not ends_folds(steps[_count(blocks) :]):
        steps = read(MAX_WINDOW_STEPS + 1)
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
