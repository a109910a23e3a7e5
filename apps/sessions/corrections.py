"""What a person's correction was about."""

from apps.sessions.models import Session, Step
from apps.stores.records import Kind, Status

MAX_STEPS_BACK = 30


def refused_before(session: Session, correction: Step) -> Step | None:
    """Find the call that a correction refused: a denied one among those that the model asked for last."""
    earlier = session.steps.filter(pk__range=(correction.pk - MAX_STEPS_BACK, correction.pk - 1))
    last_call = None
    for step in earlier.filter(kind__in=[Kind.CALL, Kind.PROMPT, Kind.REPLY]).reverse():
        last_call = last_call or step
        if step.kind != Kind.CALL or step.request_number != last_call.request_number:
            return None
        if step.status == Status.DENIED:
            return step
    return None
