"""Commands that went on after their call returned, whose result is in later steps."""

import re
from collections.abc import Iterator

from django.db.models import Q

from apps.lib.checks import Result
from apps.sessions.models import Session, Step
from apps.stores.calls import command_of
from apps.stores.reading.values import as_object
from apps.stores.records import Kind, Status

MAX_FOLLOWERS = 200
SHORTEST_ID = 5  # A shorter one, such as a process's number, could be part of any path or message.

_STARTED = re.compile(
    r"Command (?:is |was manually )?(?:running in |moved to )?background(?:ed)?[^\n]{0,60}?\b(?:ID|PID): ([\w-]+)"
)
_EXIT_CODE = re.compile(r"<exit_code>(-?\d+)</exit_code>|(?:completed \(|failed with )exit code (-?\d+)")
_WRAPPING = re.compile(r"^<(\w+)>[^\n<]{0,200}</\1>$|^</?(?:output|stdout|stderr)>$", re.MULTILINE)
_ID_ARGUMENTS = ("task_id", "bash_id", "shell_id", "session_id", "pid")


def background_id(call: Step) -> str:
    """Return the id by which later steps ask for a command that is still running, or nothing if it is not."""
    if started := _STARTED.match(call.body.output or ""):
        return started[1]
    if call.status == Status.UNKNOWN:
        return str(call.body.content.facts.get("Process", ""))
    return ""


def later_result(session: Session, call: Step) -> Result:
    """Gather what later steps learned of a command: polls of it, a notice of its end, reads of its output file."""
    outputs = [call.body.output or ""] if call.status == Status.UNKNOWN else []
    exit_code = None
    has_final_output = False
    for step in followers_of(session, call):
        text = step.body.output if step.kind == Kind.CALL else step.body.content.text
        ended = _EXIT_CODE.search(text or "")
        if ended:
            exit_code = int(ended[1] or ended[2])
        if step.kind == Kind.CALL:
            outputs.append(_WRAPPING.sub("", text or ""))
            has_final_output = exit_code is not None and _reads_the_end(step)
    succeeded = None if exit_code is None else exit_code == 0
    return Result("\n".join(outputs), succeeded, has_ended=exit_code is not None, is_partial=not has_final_output)


def followers_of(session: Session, call: Step, since: int = -1) -> Iterator[Step]:
    """Yield the later steps that are about a running command, of those written after a revision."""
    task = background_id(call)
    asks = Q(summary__contains=task) | Q(summary__startswith="Waits for ")
    candidates = Q(asks, kind=Kind.CALL) | Q(kind=Kind.CONTEXT, name__icontains="notification")
    later = session.steps.filter(candidates, pk__gt=call.pk, revision__gt=since)
    for step in later.select_related("body")[:MAX_FOLLOWERS]:
        if _is_about(step, task):
            yield step


def _is_about(step: Step, task: str) -> bool:
    content = step.body.content
    arguments = as_object(content.arguments)
    if any(str(arguments.get(name)) == task for name in _ID_ARGUMENTS):
        return True
    return len(task) >= SHORTEST_ID and (f">{task}<" in content.text or f"/{task}." in step.summary)


def _reads_the_end(step: Step) -> bool:
    arguments = step.body.content.arguments
    if line := command_of(step.name, arguments):
        return line.startswith(("cat ", "tail ")) and "|" not in line
    return {"limit", "filter"}.isdisjoint(as_object(arguments))
