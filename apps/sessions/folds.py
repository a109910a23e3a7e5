"""Which neighbouring steps read as one line: a run of reads, a repeated failure, an abandoned branch."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from operator import attrgetter

from apps.core.templatetags.formats import counted, shorten
from apps.sessions.models import Step
from apps.sessions.same_call import REPEATED_FAILURES, call_digests
from apps.stores.calls import Verb, verb_of
from apps.stores.records import Kind, Status

_BETWEEN_REPEATS = frozenset({Kind.THINKING, Kind.REPLY, Kind.CONTEXT})
_footing = attrgetter("depth", "undone", "inherited", "gone")


@dataclass(frozen=True, slots=True)
class Block:
    steps: Sequence[Step]
    fold: str = ""  # reads, repeats or rewound; empty for a step that stands alone.
    label: str = ""

    @property
    def duration_ms(self) -> int | None:
        known = [step.duration_ms for step in self.steps if step.duration_ms is not None]
        return sum(known) if known else None

    @property
    def targets(self) -> list[str]:
        """The first few things that its calls were about."""
        distinct = dict.fromkeys(step.summary for step in self.steps if step.summary)
        return [shorten(target, 40) for target in distinct][:6]

    @property
    def derived(self) -> bool:
        return any(step.derived for step in self.steps)


def blocks_of(steps: Sequence[Step]) -> Iterator[Block]:
    digests = call_digests([step for step in steps if step.kind == Kind.CALL and step.status == Status.FAILED])
    rest = steps
    while rest:
        for block in _rewound(rest) or _reads(rest) or _repeats(rest, digests) or [Block(rest[:1])]:
            rest = rest[len(block.steps) :]
            yield block


def ends_folds(steps: Sequence[Step]) -> bool:
    """Whether what lies beyond these steps can change no fold on this side of them."""
    return any(step.kind not in _BETWEEN_REPEATS and step.status != Status.FAILED for step in steps)


def _rewound(steps: Sequence[Step]) -> list[Block]:
    run = list(takewhile(lambda step: step.undone, steps))
    return [Block(run, "rewound", f"Rewound here · {counted(len(run), 'step')} abandoned")] if run else []


def _reads(steps: Sequence[Step]) -> list[Block]:
    def is_read(step: Step) -> bool:
        succeeded = step.kind == Kind.CALL and step.status in (Status.OK, Status.UNKNOWN)
        return succeeded and verb_of(step.name) in (Verb.READ, Verb.SEARCH) and _alike(step, steps[0])

    run = list(takewhile(is_read, steps))
    if len(run) < 2:
        return []
    files = len({step.summary for step in run if verb_of(step.name) is Verb.READ})
    searches = sum(verb_of(step.name) is Verb.SEARCH for step in run)
    parts = [f"read {counted(files, 'file')}"] if files else []
    if searches:
        parts.append({1: "searched once", 2: "searched twice"}.get(searches, f"searched {searches} times"))
    return [Block(run, "reads", ", ".join(parts).capitalize())]


def _repeats(steps: Sequence[Step], digests: Mapping[int, int | None]) -> list[Block]:
    """Fold the repeats of a failed call, with what the agent said between them. The first stays in view."""
    first = steps[0]
    if digests.get(first.pk) is None:
        return []

    def is_repeat(step: Step) -> bool:
        return digests.get(step.pk) == digests[first.pk]

    def belongs(step: Step) -> bool:
        return _alike(step, first) and (is_repeat(step) or step.kind in _BETWEEN_REPEATS)

    run = list(takewhile(belongs, steps))
    repeats = [at for at, step in enumerate(run) if is_repeat(step)]
    if len(repeats) < REPEATED_FAILURES:
        return []
    noun = "command" if verb_of(first.name) is Verb.SHELL else "call"
    return [Block([first]), Block(run[1 : repeats[-1] + 1], "repeats", f"Same {noun}, failed {len(repeats)} times")]


def _alike(step: Step, other: Step) -> bool:
    return _footing(step) == _footing(other)
