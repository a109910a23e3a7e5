from typing import Any

from django.http import HttpRequest

from apps.sessions.filters import whole_number
from apps.sessions.ids import MAX_NUMBER


def number_in(request: HttpRequest, name: str, most: int = MAX_NUMBER) -> int | None:
    value = request.GET.get(name)
    return whole_number(name, value, most) if value else None


def step_context(request: HttpRequest, *, nested: bool = False) -> dict[str, Any]:
    """What `sessions/_window.html` reads beside the steps."""
    return {"q": request.GET.get("q", ""), "nested": nested}
