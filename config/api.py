"""The JSON API: every app's routes behind one sign-in and one error shape."""

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.module_loading import import_string
from django.views.decorators.csrf import csrf_exempt
from ninja.errors import HttpError

from apps.accounts.access import BearerToken, SessionAuth, token_or_sign_in_required
from apps.core.failures import refusal_response
from apps.core.limits import LimitedJsonParser, keeps_bodies_verbatim, verbatim_body
from apps.lib.errors import Forbidden, Refusal
from apps.stores.registry import FORMATS
from config.api_schema import ApiWithErrors

ROUTERS = [
    "apps.accounts.api.router",
    "apps.sources.api.router",
    "apps.sessions.api.router",
    "apps.projects.api.router",
    "apps.search.api.router",
    "apps.usage.api.usage.router",
    "apps.usage.api.prices.router",
    "apps.tools.api.tools.router",
    "apps.tools.api.files.router",
    "apps.checkpoints.api.router",
    "apps.repositories.api.router",
    "apps.outcomes.api.router",
    "apps.configs.api.router",
    "apps.traces.api.router",
    "apps.exports.api.router",
    "apps.source_pages.api.router",
    "apps.writeback.api.changes.router",
    "apps.writeback.api.stores.router",
    "apps.chats.api.router",
    "apps.agents.api.router",
    "apps.skills.api.router",
    "apps.mcp.api.router",
    "apps.reviews.api.comments.router",
    "apps.reviews.api.handover.router",
    "apps.reviews.api.queues.router",
    "apps.reviews.api.renaming.router",
    "apps.reviews.api.scoring.router",
    "apps.findings.rules.api.router",
    "apps.findings.api.router",
    "apps.effect.api.router",
    "apps.overview.api.router",
    "apps.reviews.api.webhook.router",
    "apps.sharing.api.router",
    "apps.push.api.machines.router",
    "apps.push.api.protocol.router",
    "apps.samples.api.router",
]
for store_format in FORMATS.values():
    if store_format.writing and store_format.writing.web:
        ROUTERS.append(store_format.writing.web.router)

api = ApiWithErrors(
    title="Tracedesk API",
    version="1",
    description="Times are RFC 3339, money is integer microdollars, and unknown is null.",
    urls_namespace="api",
    auth=[BearerToken(), SessionAuth()],
    parser=LimitedJsonParser(),
    docs_decorator=token_or_sign_in_required,
)
for name in ROUTERS:
    router = import_string(name)
    if keeps_bodies_verbatim(name):
        router.add_decorator(verbatim_body, mode="view")
    api.add_router("", router)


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
