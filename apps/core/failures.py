"""How a request that cannot be served is answered: in the API's shape, as htmx's inline error, or as a page."""

import errno
import sys

from django.conf import settings
from django.core.exceptions import DisallowedHost, RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.db import DataError, Error, InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from apps.lib.errors import Invalid, Refusal, TooLarge

BAD_CHARACTER = "Remove the NUL character or lone surrogate: it cannot be stored."
BAD_NUMBER = "The number is too large."

_FULL = "The server's disk is full, so this was not saved. Ask an admin to free some space."
_BUSY = "The database is locked by other work. Try again in a moment."
_READ_ONLY = "The database cannot be written to, so this was not saved. Ask an admin to check its disk."
_AWAY = "The database does not answer. Try again in a moment."
# By the start of SQLite's error name or of PostgreSQL's SQLSTATE.
_DATABASE_FAULTS = {
    ("SQLITE_FULL", "53100"): _FULL,
    ("SQLITE_BUSY", "SQLITE_LOCKED", "40001", "40P01", "55P03", "57014"): _BUSY,
    ("SQLITE_READONLY", "SQLITE_IOERR", "25006"): _READ_ONLY,
    ("SQLITE_CANTOPEN", "08", "53300", "57P"): _AWAY,
}


class UrlTooLong(Refusal):
    status = 414


class TooFrequent(Refusal):
    status = 429

    def __init__(self, per_second: int, wait_s: int) -> None:
        super().__init__(f"Too many requests: the limit is {per_second} a second. Try again in {wait_s} s.")
        self.retry_after_s = wait_s


class Unavailable(Refusal):
    status = 503
    retry_after_s = 5


def body_too_large() -> TooLarge:
    return TooLarge(f"The request is larger than {settings.DATA_UPLOAD_MAX_MEMORY_SIZE / 2**20:g} MB.")


def refusal_response(request: HttpRequest, refusal: Refusal) -> HttpResponse:
    if isinstance(refusal, Invalid) and _is_api(request):
        # The shape that ninja gives to its own validation errors.
        fault = {"type": "value_error", "loc": refusal.field.split("."), "msg": refusal.message}
        return JsonResponse({"detail": [fault]}, status=refusal.status)
    response = _answer(request, refusal.status, "That could not be done", str(refusal))
    if isinstance(refusal, TooFrequent | Unavailable):
        response["Retry-After"] = refusal.retry_after_s
    return response


def refusal_for(error: BaseException | None) -> Refusal | None:
    """What to tell the asker, if the request or the state of the server is to blame."""
    if isinstance(error, RequestDataTooBig):
        return body_too_large()
    if isinstance(error, TooManyFieldsSent | TooManyFilesSent):
        return TooLarge("The request has too many fields or files.")
    if message := _server_fault(error):
        return Unavailable(message)
    # Only a view knows which of its texts are numbers and what its cursors hold, so these show at the database.
    if isinstance(error, OverflowError) or (
        isinstance(error, ValueError) and "integer string conversion" in str(error)
    ):
        return Invalid("request", BAD_NUMBER)
    if isinstance(error, UnicodeEncodeError) and "surrogates" in error.reason:
        return Invalid("request", BAD_CHARACTER)
    if isinstance(error, DataError):
        return Invalid("request", "A value is too large for the database, or holds a NUL character.")
    return None


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    # Django reports any failure to save a browser's session as that session having been deleted.
    fault = _server_fault(exception.__context__ and exception.__context__.__context__)
    if refusal := Unavailable(fault) if fault else refusal_for(exception):
        return refusal_response(request, refusal)
    is_host = isinstance(exception, DisallowedHost)
    advice = "If the address is right, ask an admin to name it in TRACEDESK_URL." if is_host else "It is malformed."
    return _answer(request, 400, "This request was not understood", advice)


def only_a_form(request: HttpRequest, allowed: str) -> HttpResponse:
    """For someone who opens the address that a form is sent to, as a reload or a sign-in on the way makes them do."""
    explanation = "Nothing was changed. Go back to the page with the form and send it again."
    response = _answer(request, 405, "This address only receives a form", explanation)
    response["Allow"] = allowed
    return response


def server_error(request: HttpRequest) -> HttpResponse:
    """Also gets what is raised outside a view, as when a sign-in is looked up while the database is away."""
    if refusal := refusal_for(sys.exception()):
        return refusal_response(request, refusal)
    if _is_api(request):
        return JsonResponse({"detail": "Something went wrong. The server's log has the details."}, status=500)
    return HttpResponse(render_to_string("500.html"), status=500)


def _server_fault(error: BaseException | None) -> str | None:
    if isinstance(error, OSError):
        return _FULL if error.errno in (errno.ENOSPC, errno.EDQUOT) else None
    if not isinstance(error, Error):
        return None
    code = getattr(error.__cause__, "sqlite_errorname", None) or getattr(error.__cause__, "sqlstate", None)
    if not code:  # No server was there to give one.
        return _AWAY if isinstance(error, OperationalError | InterfaceError) else None
    return next((message for starts, message in _DATABASE_FAULTS.items() if code.startswith(starts)), None)


def _answer(request: HttpRequest, status: int, heading: str, explanation: str) -> HttpResponse:
    """Reads no database, which may be what failed, but for the rail around a 403, 404 or 405."""
    explanation = explanation.encode(errors="replace").decode()
    if _is_api(request):
        return JsonResponse({"detail": explanation}, status=status)
    if "HX-Request" in request.headers:
        return HttpResponse(explanation, status=status, content_type="text/plain; charset=utf-8")
    context = {"heading": heading, "explanation": explanation}
    page = render_to_string("error.html", context, request if status in (403, 404, 405) else None)
    return HttpResponse(page, status=status)


def _is_api(request: HttpRequest) -> bool:
    return request.path.startswith("/api/")
