"""The JSON API: every app's routes behind one sign-in and one error shape."""

from django.core.exceptions import PermissionDenied, RequestDataTooBig
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from ninja import NinjaAPI
from ninja.security import django_auth

from apps.accounts.access import BearerToken, token_or_sign_in_required
from apps.stores.errors import Invalid, Refusal
from config.app_modules import app_modules

api = NinjaAPI(
    title="Tracedesk API",
    version="1",
    description="Times are RFC 3339, money is integer microdollars, and unknown is null.",
    urls_namespace="api",
    auth=[BearerToken(), django_auth],
    docs_decorator=token_or_sign_in_required,
)
for module in app_modules("api"):
    api.add_router("", module.router)


def refused(request: HttpRequest, error: Exception | type[Exception]) -> HttpResponse:
    if isinstance(error, Invalid):
        # The shape that ninja gives to its own validation errors.
        fault = {"type": "value_error", "loc": error.field.split("."), "msg": error.message}
        return api.create_response(request, {"detail": [fault]}, status=422)
    status = error.status if isinstance(error, Refusal) else 413 if isinstance(error, RequestDataTooBig) else 403
    return api.create_response(request, {"detail": str(error) or "Forbidden"}, status=status)


for refusal in (Refusal, PermissionDenied, RequestDataTooBig):
    api.add_exception_handler(refusal, refused)


@csrf_exempt
def no_such_route(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"detail": "There is no such route. /api/v1/docs lists them."}, status=404)
