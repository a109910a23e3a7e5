"""Telling a session that went wrong from ordinary work, where tests fail and are fixed, and searches find nothing."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from apps.ingest.steps import StoredStep
from apps.lib.causes import generalised
from apps.sessions.models import Session
from apps.stores.calls import verb_of
from apps.stores.records import Kind, Status, Verb

SPOKEN_KINDS = (Kind.PROMPT, Kind.REPLY, Kind.CALL, Kind.NOTICE)
RAN = (Status.OK, Status.FAILED)
MANY_FAILURES = 5
MANY_FAILURES_SHARE = 0.2
MANY_INTERRUPTIONS = 3

# These say "no" by their exit code.
_QUESTIONS = frozenset(
    {"grep", "egrep", "rg", "git grep", "pgrep", "diff", "git diff", "cmp", "test", "which", "command"}
)


def set_signals(
    session: Session, steps: Sequence[StoredStep], calls: Sequence[StoredStep], same_calls: Mapping[int, int | None]
) -> None:
    """Set the signals that follow from a session's own steps. `same_calls` has each failed call's digest."""
    spoken = [step for step in steps if step.status != Status.CANCELLED and (step.status or step.kind in SPOKEN_KINDS)]
    failures = [call for call in calls if call.id in same_calls and is_failure(call)]
    ran = sum(call.status in RAN for call in calls)
    causes = Counter(generalised(call.cause) for call in failures if call.cause)

    session.repeated_failures = repeated_failures(calls, same_calls)
    session.recurring_error = max(causes.values(), default=0)
    session.many_failures = len(failures) >= max(MANY_FAILURES, ran * MANY_FAILURES_SHARE)
    session.ended_in_error = bool(spoken) and is_failure(spoken[-1])
    session.interrupted = is_interrupted(spoken)


def is_failure(step: StoredStep) -> bool:
    """Whether a step failed, other than as a search does that finds nothing."""
    return step.status == Status.FAILED and (bool(step.cause) or step.command not in _QUESTIONS)


def repeated_failures(calls: Sequence[StoredStep], same_calls: Mapping[int, int | None]) -> int:
    """Return the most times that one call failed to no purpose: with no edit between the tries, or never to pass."""
    unfixed: dict[tuple[str, str], Counter[int]] = defaultdict(Counter)
    since_edit: dict[tuple[str, str], Counter[int]] = defaultdict(Counter)
    most = 0
    for call in calls:
        target = (call.name, call.summary)
        work = (call.name, call.command or call.summary)  # A wider run of the tests shows a fix as well.
        same_call = same_calls.get(call.id)
        if same_call is not None and is_failure(call):
            unfixed[work][same_call] += 1
            since_edit[target][same_call] += 1
            most = max(most, since_edit[target][same_call])
        elif call.status == Status.OK:
            unfixed.pop(work, None)
            since_edit.pop(target, None)
            if verb_of(call.name) is Verb.EDIT:
                since_edit.clear()
    return max([most, *(max(tries.values()) for tries in unfixed.values())])


def is_interrupted(spoken: Sequence[StoredStep]) -> bool:
    """Whether the session was left at an interruption, or had many. The one that comes with a refusal is none."""
    interruptions = 0
    is_stopped = False
    before = ""
    for step in spoken:
        if step.status != Status.INTERRUPTED:
            is_stopped = False
        elif before not in (Status.INTERRUPTED, Status.DENIED):
            interruptions += 1
            is_stopped = True
        before = step.status
    return is_stopped or interruptions >= MANY_INTERRUPTIONS
