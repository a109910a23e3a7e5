from typing import Any

from django.http import HttpRequest

from apps.sessions.filters import whole_number
from apps.sessions.ids import MAX_NUMBER
from apps.sessions.marking import Terms, terms_of


def number_in(request: HttpRequest, name: str, most: int = MAX_NUMBER) -> int:
    """Read a whole number from the query, or 0 if it has none."""
    return whole_number(name, request.GET.get(name) or "0", most)


def asked_show(request: HttpRequest) -> str:
    return request.GET.get("show") or "everything"


def asked_terms(request: HttpRequest) -> Terms:
    return terms_of(request.GET.get("q", ""))


def step_context(request: HttpRequest, *, nested: bool) -> dict[str, Any]:
    """Return what the macros in templates/jinja2/sessions/steps read from a page."""
    return {"q": request.GET.get("q", ""), "nested": nested, "standalone": False, "notes": None}
