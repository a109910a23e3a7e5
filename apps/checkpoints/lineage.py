"""Finding a session's checkpoints and their parents."""

from collections.abc import Iterable
from typing import NamedTuple

from apps.checkpoints.models import Checkpoint
from apps.lib.errors import NotFound
from apps.sessions.models import Session


class Link(NamedTuple):
    key: str
    depth: int
    parent_key: str | None
    lacks_parent: bool  # It names a parent that the store no longer has, or never had.


def find_checkpoint(session: Session, key: str) -> Checkpoint:
    """By its key, or else the last one with that id in the store."""
    rows = session.checkpoints.order_by("-gone", "position")
    if "\0" not in key and (found := rows.filter(key=key).last() or rows.filter(checkpoint_id=key).last()):
        return found
    raise NotFound("This session has no such checkpoint.")


def links_of(session: Session) -> list[Link]:
    """Newest first. A parent that was deleted from the store is still linked, if it was imported before."""
    fields = ("key", "checkpoint_id", "namespace", "parent_key", "parent_checkpoint_id")
    latest: dict[str | None, str] = {}
    seen: set[str | None] = set()
    links = []
    for key, checkpoint_id, namespace, parent, parent_id in session.checkpoints.order_by("position").values_list(
        *fields
    ):
        drawn_parent = parent if parent in seen else latest.get(parent_id)
        links.append(Link(key, len(namespace), drawn_parent, parent_id is not None and parent not in seen))
        latest[checkpoint_id] = key
        seen.add(key)
    return links[::-1]


def default_base(checkpoint: Checkpoint) -> Checkpoint | None:
    """Its parent. A run starts without one, so the main graph's first step is set against the run before."""
    earlier = Checkpoint.objects.filter(session=checkpoint.session_id, position__lt=checkpoint.position)
    earlier = earlier.order_by("position")
    if checkpoint.parent_key:
        return earlier.filter(key=checkpoint.parent_key).last()
    if checkpoint.parent_checkpoint_id:
        return earlier.filter(checkpoint_id=checkpoint.parent_checkpoint_id).last()
    return None if checkpoint.namespace else earlier.filter(namespace=[]).last()


def rows_of(session: Session, links: Iterable[Link]) -> list[Checkpoint]:
    """Newest first, without their states."""
    rows = session.checkpoints.filter(key__in=[link.key for link in links])
    return list(rows.defer("packed_state", "spans", "pending_writes").order_by("-position"))
