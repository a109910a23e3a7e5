"""Who is asking, and what their role allows. What they may see is `Source.objects.visible_to`."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, JsonResponse
from django_htmx.middleware import HtmxDetails
from ninja import security

from apps.accounts.acting import request_token
from apps.accounts.credentials import use_token
from apps.accounts.models import ApiToken, TokenScope, User
from apps.lib.errors import Forbidden


class SignedInRequest(HttpRequest):
    """The request that every view and API route gets."""

    user: User
    htmx: HtmxDetails
    auth: ApiToken | User  # Only in the API: the token, or the person if they came with a browser's cookie.


class BearerToken(security.HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> ApiToken | None:
        found = use_token(token)
        if not found:
            return None
        if found.scope not in self.scopes_for(request):
            raise Forbidden(f"This token can only {found.scope}. Make another under Settings → Tokens.")
        request.user = found.user
        request_token.set(found)
        return found

    def scopes_for(self, request: HttpRequest) -> list[TokenScope]:
        if request.method in ("GET", "HEAD"):
            return [TokenScope.READ, TokenScope.FULL]
        return [TokenScope.FULL]


class PushToken(BearerToken):
    """For the routes that take sessions in, which are all that a push token opens."""

    def scopes_for(self, request: HttpRequest) -> list[TokenScope]:
        return [TokenScope.PUSH, TokenScope.FULL]


class SessionAuth(security.SessionAuth):
    """ninja checks CSRF first, and so would answer 403 to a write that has no credentials at all."""

    def __call__(self, request: HttpRequest) -> Any:
        if not request.user.is_authenticated:
            return None
        return super().__call__(request)


def token_or_sign_in_required(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @wraps(view)
    def guarded(request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if request.user.is_authenticated or BearerToken()(request):
            return view(request, *args, **kwargs)
        if "text/html" in request.headers.get("Accept", ""):
            return redirect_to_login(request.get_full_path())
        return JsonResponse({"detail": "Unauthorized"}, status=401)

    return guarded


def require_admin(user: User) -> None:
    if not user.is_admin:
        raise Forbidden("Only an admin can do this.")


def require_reviewer(user: User) -> None:
    if not user.can_review:
        raise Forbidden("Viewers can only read. Ask an admin to make you a reviewer.")
