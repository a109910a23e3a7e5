from collections.abc import Callable
from typing import Any

from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.http import HttpRequest, HttpResponse, HttpResponseBase

from apps.accounts.acting import request_token
from apps.core.middleware import Handler


def forget_token(get_response: Handler) -> Handler:
    """One thread serves many requests, and the next must not seem to act with this one's token."""

    def middleware(request: HttpRequest) -> HttpResponse:
        try:
            return get_response(request)
        finally:
            request_token.set(None)

    return middleware


class SignInRequired(LoginRequiredMiddleware):
    def process_view(
        self, request: HttpRequest, view_func: Callable[..., Any], view_args: Any, view_kwargs: Any
    ) -> HttpResponseBase | None:
        if request.path.startswith("/api/"):
            return None  # The API checks tokens itself.
        response = super().process_view(request, view_func, view_args, view_kwargs)
        # htmx would follow a redirect and swap the sign-in page into a panel.
        return HttpResponse(status=401) if response and "HX-Request" in request.headers else response
