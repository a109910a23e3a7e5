"""What a request may hold. Its rate is limited in `rates`."""

import json
import math
import re
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse, QueryDict
from django.utils.deprecation import MiddlewareMixin
from ninja.parser import Parser

from apps.core.failures import BAD_CHARACTER, BAD_NUMBER, UrlTooLong, body_too_large, refusal_response
from apps.core.middleware import Handler
from apps.lib.errors import Invalid, NotFound, Refusal

MAX_URL_BYTES = 16 * 1024  # The longest search, in any script and percent-encoded, with room for filters.
MAX_JSON_DEPTH = 200
INTEGERS = range(-(2**63), 2**63)
SEARCH_PARAMETER = "q"
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
WITHOUT_NUL = r"^[^\x00]*$"  # As much of that as the API's schema can state.

_VERBATIM = "tracedesk.verbatim_body"


def size_limits(get_response: Handler) -> Handler:
    """Refuses by the headers alone, before anything is parsed."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if len(request.path) + len(request.META.get("QUERY_STRING", "")) > MAX_URL_BYTES:
            return refusal_response(request, UrlTooLong(f"The address is longer than {MAX_URL_BYTES // 1024} KB."))
        length = str(request.META.get("CONTENT_LENGTH", ""))
        if length.isdecimal() and float(length) > settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
            return refusal_response(request, body_too_large())
        return get_response(request)

    return middleware


class ValueLimits(MiddlewareMixin):
    """Keeps from the views what one database or the other cannot hold, so that both behave alike."""

    def process_view(
        self, request: HttpRequest, view: Callable[..., Any], args: Any, kwargs: dict[str, Any]
    ) -> HttpResponse | None:
        try:
            if any(map(_fault_of, kwargs.values())):
                raise NotFound("There is nothing at this address.")
            _clean_search(request)
            _check_fields(request.GET)
            if not _is_verbatim(request):
                _check_fields(request.POST)
        except Refusal as refusal:
            return refusal_response(request, refusal)
        return None


class LimitedJsonParser(Parser):
    """Runs once the token has been checked, so a stranger cannot make the server parse anything."""

    def parse_body(self, request: HttpRequest) -> Any:
        try:
            body = json.loads(request.body)
        except RecursionError:
            raise _too_deep() from None
        except json.JSONDecodeError as error:
            raise Invalid("body", f"Not JSON: {error.msg} at line {error.lineno}, column {error.colno}.") from None
        except UnicodeDecodeError:
            raise Invalid("body", "Not JSON: it is not UTF-8 text.") from None
        except ValueError:
            raise Invalid("body", BAD_NUMBER) from None
        _check_json(body, ["body"], is_verbatim=_is_verbatim(request))
        return body


def keeps_bodies_verbatim(module: str) -> bool:
    return any(module.startswith(f"{owner}.") for owner in settings.VERBATIM_BODY_APPS)


def verbatim_body(view: Callable[..., Any]) -> Callable[..., Any]:
    """Marks API routes, whose views do not show which app they belong to."""

    @wraps(view)
    def marked(request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        request.META[_VERBATIM] = True
        return view(request, *args, **kwargs)

    return marked


def _is_verbatim(request: HttpRequest) -> bool:
    """A comment may quote a transcript, and is cleaned as one."""
    view = request.resolver_match
    is_owned = bool(view and (keeps_bodies_verbatim(view.func.__module__) or "comments" in view.route))
    return is_owned or _VERBATIM in request.META


def _clean_search(request: HttpRequest) -> None:
    """People search for what they copied from a tool's output, where import has replaced NUL in the same way."""
    typed = request.GET.getlist(SEARCH_PARAMETER)
    if any(map(UNSTORABLE.search, typed)):
        cleaned = request.GET.copy()
        cleaned.setlist(SEARCH_PARAMETER, [UNSTORABLE.sub("\ufffd", text) for text in typed])
        request.GET = cleaned  # type: ignore[assignment]


def _check_fields(fields: QueryDict) -> None:
    for name, values in fields.lists():
        if any(map(UNSTORABLE.search, [name, *values])):
            raise Invalid(_location([name]), BAD_CHARACTER)


def _check_json(value: Any, path: list[object], *, is_verbatim: bool) -> None:
    if isinstance(value, dict | list):
        if len(path) > MAX_JSON_DEPTH:
            raise _too_deep()
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            path.append(key)
            _check_json(key, path, is_verbatim=is_verbatim)
            _check_json(item, path, is_verbatim=is_verbatim)
            path.pop()
    elif not is_verbatim and (fault := _fault_of(value)):
        raise Invalid(_location(path), fault)


def _fault_of(value: object) -> str | None:
    if isinstance(value, str):
        return BAD_CHARACTER if UNSTORABLE.search(value) else None
    if isinstance(value, float):
        return None if math.isfinite(value) else "Use a finite number."
    return BAD_NUMBER if isinstance(value, int) and value not in INTEGERS else None


def _location(path: list[object]) -> str:
    return UNSTORABLE.sub("\ufffd", ".".join(str(part)[:100] for part in path))


def _too_deep() -> Invalid:
    return Invalid("body", f"The JSON is nested more than {MAX_JSON_DEPTH} levels deep.")
