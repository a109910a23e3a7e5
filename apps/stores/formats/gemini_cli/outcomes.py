"""How a call ended. Its status says only so much: a refusal can be `cancelled`, `error` or `success`."""

import re

from apps.stores.reading.jsonl import value_or_text
from apps.stores.reading.questions import note_answers
from apps.stores.reading.values import dig
from apps.stores.records import Status, Step, Verb

_STATUSES = {"success": Status.OK, "error": Status.FAILED, "cancelled": Status.INTERRUPTED}
_EXIT_CODE = re.compile(r"^Exit Code: (-?\d{1,10})\n?(?:(?:Signal|Background PIDs|Process Group PGID): .*\n?)*\Z", re.M)
_CANCELLED = "[Operation Cancelled] Reason: "
_BY_PERSON = (f"{_CANCELLED}User denied execution", f"{_CANCELLED}User did not allow")
_QUEUED_BEHIND_A_REFUSAL = f"{_CANCELLED}User cancelled operation"
_BY_RULE = re.compile(
    r"Tool execution (?:for .{1,200} )?(?:denied by policy|requires user confirmation)"
    r"|Tool execution blocked: |Agent execution stopped by hook: "
)
_DECLINED = ("User dismissed ask_user dialog", "User cancelled the plan approval", "Plan rejected.")
_FEEDBACK = re.compile(r"Plan rejected\. User feedback: (.*)\n\nThe plan is stored at: ", re.DOTALL)
_BACKGROUND = ("Command moved to background", "Command is running in background")


def set_outcome(call: Step, verb: Verb, recorded: str) -> None:
    """Set the status of a call that has its output, and what else the output says."""
    output = call.output or ""
    call.status = _STATUSES.get(recorded, Status.UNANSWERED)
    if _is_refusal(call.status, verb, output):
        call.status = Status.DENIED
    elif call.status is Status.INTERRUPTED and output.startswith(_QUEUED_BEHIND_A_REFUSAL):
        call.status = Status.CANCELLED
    elif verb is Verb.QUESTION:
        answers = dig(value_or_text(output), "answers")
        note_answers(call, lambda place, _: dig(answers, str(place)))
    elif verb is Verb.SHELL:
        _set_shell_outcome(call, output)


def has_no_time(call: Step) -> bool:
    """Whether the time until a call's result is neither its own nor a person's."""
    if call.status is Status.DENIED:
        return bool(_BY_RULE.match(call.output or ""))
    return call.status in (Status.UNANSWERED, Status.UNKNOWN, Status.CANCELLED)


def feedback_in(call: Step) -> str:
    """Return what a person said in rejecting a plan."""
    feedback = _FEEDBACK.match(call.output or "")
    return feedback[1] if feedback and call.status is Status.DENIED else ""


def _is_refusal(status: Status, verb: Verb, output: str) -> bool:
    if status is Status.INTERRUPTED:
        return output.startswith(_BY_PERSON)
    if status is Status.FAILED:
        return bool(_BY_RULE.match(output))
    return verb in (Verb.QUESTION, Verb.PLAN) and output.startswith(_DECLINED)


def _set_shell_outcome(call: Step, output: str) -> None:
    code = _EXIT_CODE.search(output[-1000:].rstrip())
    if code and int(code[1]):
        call.facts["Exit code"] = int(code[1])
    if call.status is not Status.OK:
        return
    if output.startswith("Command was cancelled by user"):
        call.status = Status.INTERRUPTED
    elif output.startswith(_BACKGROUND):
        call.status = Status.UNKNOWN
    elif call.facts or output.startswith("Command was automatically cancelled"):
        call.status = Status.FAILED
