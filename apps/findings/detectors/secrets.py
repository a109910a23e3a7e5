"""Secrets that reached a transcript, grouped by kind or name and by project, and never by their value."""

from collections.abc import Iterator

from apps.findings.examining import Detector, Reading, Sighting
from apps.findings.models import Kind
from apps.ingest.steps import StoredStep
from apps.lib import secrets
from apps.lib.secrets.leaks import Leak, leaks_in
from apps.search.engines import engine
from apps.sessions.content import decode_spans, searchable_text
from apps.sessions.models import Session
from apps.sessions.raw import unmasked_texts
from apps.stores import records

VERSION = 1

_MODELS_WORDS = (records.Kind.REPLY, records.Kind.THINKING)


def find(reading: Reading) -> Iterator[Sighting]:
    session = reading.session
    if not session.has_text or not reading.new_steps:
        return
    span = (reading.new_steps[0].id, reading.new_steps[-1].id)
    with_masks = set(engine().holding_all([secrets.MASK.strip("[]")], span))
    steps = [step for step in reading.new_steps if step.id in with_masks]
    for step, body in reading.with_bodies(steps, output=True):
        text = searchable_text(body.content, body.output)
        if secrets.MASK not in text:
            continue
        about = step.summary if step.kind == records.Kind.CALL else ""
        leaks = leaks_in(text, unmasked_texts(session, decode_spans(step.spans)), about)
        if step.kind in _MODELS_WORDS:  # A model writes examples, and knows a real secret only from another step.
            leaks = {leak for leak in leaks if leak.has_shape}
        sightings = [_sighting(session, step, leak) for leak in sorted(leaks)]
        yield from {sighting.key: sighting for sighting in sightings}.values()


def _sighting(session: Session, step: StoredStep, leak: Leak) -> Sighting:
    if leak.kind:
        what = f"{'An' if leak.kind[0] in 'AEIOn' else 'A'} {leak.kind}"
    elif leak.name:
        what = f"The value of `{leak.name}`"
    else:
        what = "A secret"
    title = f"{what} reached a transcript"
    if session.project:
        title += f" in {session.project}"
    where = f"{step.name}: {step.summary}" if step.kind == records.Kind.CALL else f"the {step.kind}"
    detail = f"{leak.name}, in {where}" if leak.name else f"In {where}"
    return Sighting(Kind.SECRET, f"{leak.kind or leak.name.lower()} {session.found_project}", step, title, detail)


DETECTOR = Detector("secrets", lambda: f"{VERSION}.{secrets.VERSION}", find)
