"""A session's stored rows, a few at a time, so that an export of any size takes little memory."""

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from apps.sessions.models import Image, Session, Step

STEPS_PER_QUERY = 50


def steps_of(session: Session) -> Iterator[Step]:
    """No cursor stays open between batches, since a slow download would hold its snapshot."""
    steps, last = session.steps.select_related("body"), 0
    while batch := list(steps.filter(pk__gt=last)[:STEPS_PER_QUERY]):
        last = batch[-1].pk
        while batch:
            yield batch.pop(0)  # A step keeps its unpacked output for as long as it is held.


def subagents_of(session: Session) -> list[Session]:
    return list(session.children.select_related("source__owner").order_by("started_at", "pk"))


def descendants_of(session: Session) -> Iterator[Session]:
    """Its subagents at any depth, each followed by its own."""
    for child in subagents_of(session):
        yield child
        yield from descendants_of(child)


def images_of(step: Step) -> list[Image]:
    return list(step.images.order_by("number")) if step.body.content.images else []


def json_object(fields: dict[str, Any]) -> Iterator[str]:
    """An object whose iterators are written as arrays, an item a line."""
    for number, (name, value) in enumerate(fields.items()):
        yield f'{"," if number else "{"}\n"{name}": '
        yield from _array(value) if isinstance(value, Iterator) else [_encoded(value)]
    yield "\n}\n"


def _array(items: Iterable[Any]) -> Iterator[str]:
    yield "["
    for number, item in enumerate(items):
        yield f"{',' if number else ''}\n  "
        is_streamed = isinstance(item, dict) and any(isinstance(value, Iterator) for value in item.values())
        yield from json_object(item) if is_streamed else [_encoded(item)]
    yield "\n]"


def _encoded(value: Any) -> str:
    return msgspec.json.encode(value).decode()
