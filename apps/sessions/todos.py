"""An agent's to-do list in one line. Each agent has its own tool for it, and all give items with a status."""

from typing import Any

from apps.lib.text import first_line
from apps.stores.reading.values import as_object, as_objects, as_text


def progress_of(arguments: Any) -> str:
    """How many items are done, and which is under way. Empty if the arguments hold no such list."""
    given = as_object(arguments)
    items = as_objects(given.get("todos") or given.get("plan"))
    if not items or not all("status" in item for item in items):
        return ""
    done = sum(item["status"] == "completed" for item in items)
    current = next((item for item in items if item["status"] == "in_progress"), {})
    doing = as_text(current.get("content") or current.get("step") or current.get("description"))
    return " · ".join(filter(None, [f"{done} of {len(items)} done", first_line(doing, 160)]))
