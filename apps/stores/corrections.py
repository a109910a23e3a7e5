"""Finding the prompts with which a person corrected the agent, by where they stand and never by their words."""

from collections.abc import Iterable, Sequence

from apps.stores.records import Kind, Status, Step

_STOPS = (Status.DENIED, Status.INTERRUPTED)


def mark_corrections(steps: Iterable[Step]) -> None:
    """Mark the prompts typed in mid-run, and those that come right after a refusal or an interruption."""
    is_stopped = False
    for step in steps:
        if step.kind == Kind.PROMPT and (step.steer or is_stopped):
            step.correction = True
        if not _is_aside(step):
            is_stopped = step.status in _STOPS


def ends_stopped(steps: Sequence[Step]) -> bool:
    """Whether a prompt after these steps would be a correction."""
    for step in reversed(steps):
        if not _is_aside(step):
            return step.status in _STOPS
    return False


def _is_aside(step: Step) -> bool:
    """Whether a step can stand between a stop and the person's next words: nobody said it, and nothing ran."""
    return step.kind == Kind.CONTEXT or step.status in (Status.CANCELLED, Status.UNANSWERED)
