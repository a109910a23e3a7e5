"""Which neighbouring steps read as one line: a run of reads, a repeated failure, an abandoned branch, housekeeping."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from operator import attrgetter

from apps.core.templatetags.formats import counted, shorten
from apps.sessions.models import Step
from apps.sessions.same_call import REPEATED_FAILURES, call_digests
from apps.stores.calls import Verb, verb_of
from apps.stores.records import COMMAND_OUTPUT, SHELL_OUTPUT, Kind, Status

_BETWEEN_REPEATS = frozenset({Kind.THINKING, Kind.REPLY, Kind.CONTEXT})
_footing = attrgetter("depth", "undone", "inherited", "gone")


@dataclass(frozen=True, slots=True)
class Block:
    steps: Sequence[Step]
    fold: str = ""  # reads, repeats, rewound or housekeeping; empty for a step that stands alone.
    label: str = ""

    @property
    def duration_ms(self) -> int | None:
        """Of its calls together, if each one's is known."""
        durations = [step.duration_ms for step in self.steps if step.kind == Kind.CALL]
        if not durations or None in durations:
            return None
        return sum(filter(None, durations))

    @property
    def waiting_ms(self) -> int:
        return sum(step.waiting_ms or 0 for step in self.steps)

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
        folds = _rewound(rest) or _reads(rest) or _housekeeping(rest) or _repeats(rest, digests)
        for block in folds or [Block(rest[:1])]:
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


def _housekeeping(steps: Sequence[Step]) -> list[Block]:
    """Fold commands that set no task, with what they printed and the harness's word before each."""

    def belongs(step: Step) -> bool:
        is_output = step.kind == Kind.CONTEXT and step.name in (COMMAND_OUTPUT, SHELL_OUTPUT)
        return (step.housekeeping or is_output) and _alike(step, steps[0])

    if not any(step.housekeeping for step in steps[:2]):
        return []
    run = list(takewhile(belongs, steps))
    if len(run) < 2:
        return []
    commands = dict.fromkeys(step.summary for step in run if step.housekeeping)
    return [Block(run, "housekeeping", ", ".join(commands))]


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
