"""Telling a session that lost steps from a new one under its id, in a store that reuses ids."""

from collections.abc import Mapping, Sequence

from apps.ingest.steps import StoredStep
from apps.sessions.content import decode_spans
from apps.sessions.models import Session
from apps.stores.records import Problem, Request
from apps.usage.ledger import request_numbers


def drops_undamaged_steps(
    stored: Sequence[StoredStep], gone: Sequence[StoredStep], problems: Sequence[Problem], paths: Mapping[int, str]
) -> bool:
    """Whether a step went missing that no problem explains. `paths` names the archived files by id."""
    dropped = {_content_of(step) for step in gone if not step.gone}
    if dropped and problems:
        dropped -= {_content_of(step) for step in stored if _is_damaged(step, problems, paths)}
    return bool(dropped)


def shares_a_request(session: Session, requests: Sequence[Request]) -> bool:
    """Whether a timed request is stored already. Two sessions can say the same, but not at the same moment."""
    return bool(request_numbers(session, [request.key for request in requests if request.at]))


def _is_damaged(step: StoredStep, problems: Sequence[Problem], paths: Mapping[int, str]) -> bool:
    for span in decode_spans(step.spans):
        lines = {problem.line for problem in problems if problem.path == paths.get(span.file_id)}
        if lines and (span.line is None or None in lines or span.line in lines):
            return True
    return False


def _content_of(step: StoredStep) -> str:
    """Return its key without the occurrence number, which shifts when an equal step before it is damaged."""
    return step.key.partition("~")[0]
