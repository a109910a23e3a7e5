from functools import lru_cache
from urllib.parse import urlencode

from django.http import HttpRequest
from django.urls import reverse

# Each says where on one page the reader is. Any other parameter, such as a review queue's, follows them about.
PLACE_PARAMETERS = frozenset(
    {"step", "q", "show", "after", "before", "first", "nested", "whole", "recorded", "page", "sort", "file", "to"}
    | {"prompts", "prompt", "zoom", "tool"}  # The trace's.
    | {"revision", "version", "on"}  # Of what a live page asks.
)


@lru_cache(maxsize=4096)
def session_url(session_id: int, route: str = "transcript") -> str:
    """Reverse one of a session's routes. It is remembered, since a page asks hundreds of times."""
    return reverse(f"sessions:{route}", args=[session_id])


def carrying(request: HttpRequest, path: str, **place: object) -> str:
    """Link to `path` with the given parameters, and those of this request that belong to other apps."""
    carried = {name: value for name, value in request.GET.items() if name not in PLACE_PARAMETERS}
    given = {name: value for name, value in place.items() if value not in (None, "")}
    query = urlencode(carried | given)
    return f"{path}?{query}" if query else path
