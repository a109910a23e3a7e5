"""Telling a session that lost steps from a new one under its id, in a store that reuses ids."""

from collections.abc import Mapping, Sequence

from apps.ingest.steps import StoredStep
from apps.sessions.content import decode_spans
from apps.sessions.models import Session
from apps.stores.records import Problem, Request
from apps.usage.ledger import request_facts, request_numbers


def drops_undamaged_steps(
    stored: Sequence[StoredStep], gone: Sequence[StoredStep], problems: Sequence[Problem], paths: Mapping[int, str]
) -> bool:
    """Whether a step went missing that no problem explains. `paths` names the archived files by id."""
    if not (dropped := [step for step in gone if not step.gone]):
        return False
    damaged = {_content_of(step) for step in stored if problems and _is_damaged(step, problems, paths)}
    return any(_content_of(step) not in damaged for step in dropped)


def shares_a_request(session: Session, requests: Sequence[Request]) -> bool:
    """Two sessions can say the same, but not finish a request at the same moment."""
    return bool(request_numbers(session, [request for request in requests if request.at]))


def epitaph(session: Session, first_key: str) -> str:
    """A tombstone's `first_key`: the first step's key, then a space and the last request's time, if there is one."""
    last_at = max((request.at_ms or 0 for request in request_facts(session)), default=0)
    return f"{first_key} {last_at}" if last_at else first_key


def is_another(epitaph: str, first_key: str, requests: Sequence[Request]) -> bool:
    """Whether this is not the purged session: it begins otherwise, or only after that one's last request."""
    purged_key, _, last_at = epitaph.partition(" ")
    times = {request.at for request in requests if request.at}
    if not purged_key or not first_key or (last_at and int(last_at) in times):
        return False
    return purged_key != first_key or bool(last_at and times and min(times) > int(last_at))


def _is_damaged(step: StoredStep, problems: Sequence[Problem], paths: Mapping[int, str]) -> bool:
    return any(
        problem.path == paths.get(span.file_id) and (problem.line == span.line or None in (problem.line, span.line))
        for span in decode_spans(step.spans)
        for problem in problems
    )


def _content_of(step: StoredStep) -> str:
    """Its key without the occurrence number, which shifts when an equal step before it is damaged."""
    return step.key.partition("~")[0]
