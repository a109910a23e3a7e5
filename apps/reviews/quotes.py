"""Finding a step by its key, and the words by which it is remembered."""

from apps.lib.errors import Invalid
from apps.sessions.models import Session, Step

QUOTE_LENGTH = 300


def step_with_key(session: Session, key: str, field: str = "step_key") -> Step:
    steps = session.steps.select_related("body").defer("body__packed_output")
    is_storable = "\0" not in key and key.encode(errors="replace").decode() == key
    if is_storable and (step := steps.filter(key=key).first()):
        return step
    raise Invalid(field, "This session has no such step.")


def quote_of(step: Step) -> str:
    text = (step.kind != "call" and step.body.content.text) or f"{step.name} {step.summary}".strip() or step.kind
    text = " ".join(text[: QUOTE_LENGTH * 4].split())
    return text if len(text) <= QUOTE_LENGTH else f"{text[: QUOTE_LENGTH - 1]}…"
