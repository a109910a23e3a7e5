from typing import Any
from urllib.parse import quote

from django.http import HttpRequest

from apps.sessions.filters import whole_number
from apps.sessions.ids import MAX_NUMBER


def number_in(request: HttpRequest, name: str, most: int = MAX_NUMBER) -> int | None:
    value = request.GET.get(name)
    return whole_number(name, value, most) if value else None


def step_context(request: HttpRequest, *, nested: bool = False) -> dict[str, Any]:
    """What `sessions/_step.html` reads beside the step. A name that is missing costs a template dearly each time."""
    q = request.GET.get("q", "")
    return {"q": q, "quoted_q": quote(q, safe=""), "nested": nested, "standalone": False}
