"""An agent's to-do list as it stood after a call. Some tools write the whole list, and others change one item."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from apps.core.bulk import select_each
from apps.lib.text import first_line
from apps.sessions.content import Content, unpacked_output
from apps.sessions.models import Body, Session, Step, calls_that
from apps.stores.reading.values import as_object, as_text
from apps.stores.records import Status, Verb

MAX_EARLIER_CALLS = 400
WENT_THROUGH = (Status.OK, Status.UNKNOWN, Status.UNANSWERED)
STATES = {"pending": "to do", "in_progress": "under way", "completed": "done", "cancelled": "dropped"}

_ADDED = "Added"
_CHANGES = {"pending": "Put back", "in_progress": "Started", "completed": "Done", "cancelled": "Dropped"}
_NEW_ID = re.compile(r"#(\w+)")


class Item(NamedTuple):
    text: str
    status: str

    @property
    def has_known_state(self) -> bool:
        return self.status in STATES

    @property
    def state(self) -> str:
        return STATES.get(self.status, self.status)


class TodoList(NamedTuple):
    items: list[Item]
    change: str = ""  # What the call did, if it changed one item.
    note: str = ""
    is_new: bool = False  # It was written whole, and most of its items were not in the list before.

    @property
    def is_addition(self) -> bool:
        return self.change.startswith(_ADDED)

    @property
    def progress(self) -> str:
        kept = [item for item in self.items if item.status != "cancelled"]
        return f"{sum(item.status == 'completed' for item in kept)} of {len(kept)} done"

    @property
    def gist(self) -> str:
        under_way = [item.text for item in self.items if item.status == "in_progress"]
        return first_line(self.change or ", ".join(under_way), 160)


class TodoKeeper:
    """Follows a session's list through its calls, in order."""

    def __init__(self) -> None:
        self._written: list[Item] = []
        self._by_id: dict[str, Item] = {}

    def follow(self, arguments: Any, output: str | None) -> TodoList | None:
        """Return the list after a call, or None if its arguments have no known shape."""
        given = as_object(arguments)
        if "taskId" in given:
            return self._change(str(given["taskId"]), given)
        if subject := as_text(given.get("subject")):
            return self._add(subject, given, output or "")
        return self._write(given)

    def _write(self, given: dict[str, Any]) -> TodoList | None:
        entries = given.get("todos") or given.get("plan")
        if not isinstance(entries, list):
            return None
        items = []
        for entry in map(as_object, entries):
            text = as_text(entry.get("content") or entry.get("step") or entry.get("description"))
            items.append(Item(text, as_text(entry.get("status"))))
        if not items or not all(item.text and item.status for item in items):
            return None
        known = {item.text for item in self._written}
        self._written = items
        is_new = 2 * sum(item.text in known for item in items) < len(items)
        return TodoList(items, note=as_text(given.get("explanation")), is_new=is_new)

    def _add(self, subject: str, given: dict[str, Any], output: str) -> TodoList | None:
        """Add an item. Only the tool's answer says what id it got."""
        named = _NEW_ID.search(output)
        if not named:
            return None
        if named[1] in self._by_id or all(item.status in ("completed", "cancelled") for item in self._by_id.values()):
            self._by_id = {}  # A new list begins.
        self._by_id[named[1]] = Item(subject, "pending")
        return TodoList(list(self._by_id.values()), f"{_ADDED}: {subject}", as_text(given.get("description")))

    def _change(self, item_id: str, given: dict[str, Any]) -> TodoList | None:
        before = self._by_id.get(item_id)
        if not before or len(given) == 1:
            return None
        status = as_text(given.get("status")).replace("deleted", "cancelled")
        item = Item(as_text(given.get("subject")) or before.text, status or before.status)
        self._by_id[item_id] = item
        change = f"{_CHANGES.get(status, 'Changed')}: {item.text}"
        return TodoList(list(self._by_id.values()), change, as_text(given.get("description")))


def todo_lists(session: Session, wanted: Sequence[Step]) -> dict[int, TodoList | None]:
    """Return the list after each of some to-do calls, by step id. A call that did not go through has none."""
    if not wanted:
        return {}
    first = min(step.pk for step in wanted)
    last = max(step.pk for step in wanted)
    calls = session.steps.filter(calls_that(Verb.TODO), status__in=WENT_THROUGH).values_list("pk", flat=True)
    ids = [*calls.filter(pk__lt=first).reverse()[:MAX_EARLIER_CALLS], *calls.filter(pk__range=(first, last))]
    keeper = TodoKeeper()
    lists = {}
    for pk, content, output in sorted(select_each(Body, "packed_content, packed_output", ids), key=lambda row: row[0]):
        lists[pk] = keeper.follow(Content.unpacked(content).arguments, unpacked_output(output))
    return lists
