"""Keeping the part of a session that its machine has forgotten, as after being restored from an older backup.

A machine lists even the steps that its store has dropped. So one that it leaves out was either never a step, as a newer
reader can find, or is forgotten. Only a machine that remembers its last push can mean the first.
"""

from collections import defaultdict
from collections.abc import Sequence

from apps.ingest.prepare import PreparedSession, PreparedStep
from apps.ingest.steps import StoredStep
from apps.push.messages import Piece
from apps.push.models import PushedSession
from apps.push.totals import bare_key
from apps.sessions.models import Session
from apps.stores.reading.keys import Keys
from apps.stores.records import Status
from apps.usage.ledger import request_facts, request_numbers


def keep_forgotten(
    receipt: PushedSession, session: Session, stored: Sequence[StoredStep], piece: Piece, prepared: PreparedSession
) -> set[int]:
    """Put the forgotten steps back among the prepared ones, and return the numbers of the forgotten requests."""
    if piece.follows_last_push and piece.mark and not receipt.kept_steps and not receipt.kept_requests:
        return set()
    by_key = {step.key: step for step in stored}
    prepared.steps = [_more_complete(step, by_key.get(step.key)) for step in prepared.steps]
    sent = _keys_in_either_form(prepared.steps, by_key)
    steps = {step.key for step in stored if step.key not in sent and not step.gone}
    numbers = request_numbers(session, [request.key for request in prepared.record.requests])
    requests = {request.number for request in request_facts(session)} - set(numbers.values())
    if piece.mark:
        if piece.follows_last_push:
            steps.intersection_update(receipt.kept_steps)
            requests.intersection_update(receipt.kept_requests)
        receipt.kept_steps = sorted(steps)
        receipt.kept_requests = sorted(requests)
    prepared.steps = _merged(prepared.steps, stored, steps, sent)
    return requests


def _more_complete(step: PreparedStep, stored: StoredStep | None) -> PreparedStep:
    """Keep a call's result, although the machine has gone back to before it came."""
    if stored and step.data and step.data.columns.status == Status.UNANSWERED and stored.status != Status.UNANSWERED:
        return stored.unchanged(step.gone)
    return step


def _keys_in_either_form(steps: Sequence[PreparedStep], stored: dict[str, StoredStep]) -> dict[str, str]:
    """Map the key that each step has, and the one that it had while it was shared as totals, to the first."""
    keys = Keys()
    forms = {}
    for step in steps:
        columns = step.data.columns if step.data else stored[step.key]
        forms[bare_key(keys, columns.kind, columns.at_ms)] = step.key
    return forms | {step.key: step.key for step in steps}


def _merged(
    steps: Sequence[PreparedStep], stored: Sequence[StoredStep], kept: set[str], sent: dict[str, str]
) -> list[PreparedStep]:
    """Put each kept step after the sent one that it followed."""
    following = defaultdict(list)
    previous = None
    for old in stored:
        previous = sent.get(old.key, previous)
        if old.key in kept:
            following[previous].append(old.unchanged(gone=False))
    merged = following[None]
    for step in steps:
        merged += [step, *following[step.key]]
    return merged
