"""The JSON API: every app's routes behind one sign-in and one error shape."""

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from ninja.errors import HttpError

from apps.accounts.access import BearerToken, SessionAuth, token_or_sign_in_required
from apps.core.failures import refusal_response
from apps.core.limits import LimitedJsonParser, keeps_bodies_verbatim, verbatim_body
from apps.lib.errors import Forbidden, Refusal
from config.api_schema import ApiWithErrors
from config.app_modules import app_modules

api = ApiWithErrors(
    title="Tracedesk API",
    version="1",
    description="Times are RFC 3339, money is integer microdollars, and unknown is null.",
    urls_namespace="api",
    auth=[BearerToken(), SessionAuth()],
    parser=LimitedJsonParser(),
    docs_decorator=token_or_sign_in_required,
)
for module in app_modules("api"):
    if keeps_bodies_verbatim(module.__name__):
        module.router.add_decorator(verbatim_body, mode="view")
    api.add_router("", module.router)


def refused(request: HttpRequest, error: Exception | type[Exception]) -> HttpResponse:
    if isinstance(error, HttpError):
        # ninja wraps whatever the parser raises.
        if not isinstance(error.__cause__, Refusal):
            return JsonResponse({"detail": str(error)}, status=error.status_code)
        error = error.__cause__
    return refusal_response(request, error if isinstance(error, Refusal) else Forbidden(str(error) or "Forbidden"))


for refusal in (Refusal, PermissionDenied, HttpError):
    api.add_exception_handler(refusal, refused)


@csrf_exempt
def no_such_route(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"detail": "There is no such route. /api/v1/docs lists them."}, status=404)
