"""All that is stored of a session, in the API's own terms."""

from collections.abc import Iterator
from typing import Any

import msgspec

from apps.accounts.models import User
from apps.core.times import from_ms
from apps.exports.rows import images_of, json_object, steps_of, subagents_of
from apps.lib.packing import unpack
from apps.outcomes.schemas import SummaryOut
from apps.outcomes.summary import load_words, summary_of
from apps.sessions.briefs import briefs_of
from apps.sessions.display import ShownStep
from apps.sessions.models import Session, Step
from apps.sessions.schemas import SessionOut, StepOut
from apps.usage.ledger import RequestFacts, request_facts

_CHECKPOINT_FIELDS = (
    "key checkpoint_id parent_checkpoint_id parent_key run_id namespace source step next_nodes completed_tasks "
    "interrupts pending_writes metadata gone"
)


def write(session: Session, user: User, with_subagents: bool = False) -> Iterator[str]:
    return json_object(_document(session, user, with_subagents))


def _document(session: Session, user: User, with_subagents: bool) -> dict[str, Any]:
    brief = briefs_of([session.pk], user).get(session.pk)
    document: dict[str, Any] = {
        "session": SessionOut.from_orm(session, brief).model_dump(mode="json"),
        "summary": _summary(session, user),
        "steps": (_step(session, step) for step in steps_of(session)),
        "requests": map(_request, request_facts(session)),
        "checkpoints": _checkpoints(session),
    }
    if with_subagents:
        document["subagents"] = (_document(child, user, with_subagents) for child in subagents_of(session))
    return document


def _summary(session: Session, user: User) -> dict[str, Any]:
    """The prompts and replies are among the steps already."""
    parts = summary_of(session, user)
    load_words([part for part in parts if part.corrections])
    return SummaryOut.from_parts(parts).model_dump(mode="json", exclude={"prompts"})


def _step(session: Session, step: Step) -> dict[str, Any]:
    """Where the API points to another route, the file holds the thing itself."""
    shown = ShownStep(session, step, step.body.content)
    return StepOut.from_orm(shown).model_dump(exclude={"output_bytes", "output_truncated", "subagent_id"}) | {
        "output": step.body.output,
        "request": step.request_number,
        "subagent": step.body.content.subagent or None,
        "images": [image.data_url for image in images_of(step)],
    }


def _request(request: RequestFacts) -> dict[str, Any]:
    fields = {name: value for name, value in request._asdict().items() if name not in ("id", "at_ms")}
    flags = {name: bool(fields[name]) for name in ("inherited", "secondhand", "derived", "summed", "cost_included")}
    return {"number": request.number, "at": from_ms(request.at_ms), **fields, **flags}


def _checkpoints(session: Session) -> Iterator[dict[str, Any]]:
    """One at a time: each can hold the whole history."""
    for pk in list(session.checkpoints.order_by("position").values_list("pk", flat=True)):
        for row in session.checkpoints.filter(pk=pk):
            fields = {name: getattr(row, name) for name in _CHECKPOINT_FIELDS.split()}
            yield fields | {"state": msgspec.Raw(unpack(row.packed_state))}
