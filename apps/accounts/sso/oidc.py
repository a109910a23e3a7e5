"""The code flow. allauth speaks the protocol, and `identities` decides who is let in."""

import logging
from typing import Any, NoReturn

from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialApp, SocialLogin
from allauth.socialaccount.providers.base import AuthError, AuthProcess
from allauth.socialaccount.providers.oauth2.client import OAuth2Error
from allauth.socialaccount.providers.oauth2.views import OAuth2CallbackView
from allauth.socialaccount.providers.openid_connect.provider import OpenIDConnectProvider
from allauth.socialaccount.providers.openid_connect.views import OpenIDConnectOAuth2Adapter
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from apps.accounts.models import User
from apps.accounts.sso.identities import Identity, connect, person_for
from apps.accounts.sso.options import require_sso
from apps.lib.errors import Forbidden, Refusal

logger = logging.getLogger(__name__)

# What allauth lets through when the provider is away (requests raises OSError) or answers in another shape.
_PROVIDER_FAULTS = (OSError, LookupError, TypeError, ValueError, AttributeError)


class ProviderFailed(Refusal):
    status = 502

    def __init__(self, cause: BaseException | None) -> None:
        super().__init__("The sign-on provider could not be reached or refused Tracedesk. Try again, or tell an admin.")
        logger.error("Single sign-on failed. Check TRACEDESK_SSO_ISSUER, the client id and its secret", exc_info=cause)


def authorization_url(request: HttpRequest, *, next_url: str = "/", connecting: User | None = None) -> str:
    process, person_id = (AuthProcess.CONNECT, connecting.pk) if connecting else (AuthProcess.LOGIN, None)
    try:
        return str(_provider(request).redirect(request, process, next_url, data=person_id).url)
    except _PROVIDER_FAULTS as error:
        raise ProviderFailed(error) from None


def finish(request: HttpRequest) -> HttpResponse:
    try:
        response: HttpResponse = OAuth2CallbackView.adapter_view(_Flow(request, require_sso().issuer))(request)
    except _PROVIDER_FAULTS as error:
        raise ProviderFailed(error) from None
    return response


class Outcomes(DefaultSocialAccountAdapter):  # type: ignore[misc]
    """Ends the flow itself either way, so allauth's own sign-up and e-mail matching never run."""

    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> NoReturn:
        identity = sociallogin.identity
        if sociallogin.state["process"] != AuthProcess.CONNECT:
            login(request, person_for(identity), backend=settings.AUTHENTICATION_BACKENDS[0])
            raise ImmediateHttpResponse(redirect(sociallogin.state["next"]))
        if not isinstance(request.user, User) or request.user.pk != sociallogin.state["data"]:
            raise Forbidden("You were signed out meanwhile. Sign in and connect again.")
        connect(request.user, identity)
        messages.success(request, f"You can now sign in with {require_sso().name}.")
        raise ImmediateHttpResponse(redirect("sso:page"))

    def on_authentication_error(
        self, request: HttpRequest, provider: Any, error: Any = None, exception: Any = None, **context: Any
    ) -> NoReturn:
        if exception:
            raise ProviderFailed(exception)
        if error == AuthError.CANCELLED or "error" in request.GET:
            raise Forbidden("The sign-in was cancelled, or the provider turned it down.")
        raise Forbidden("This sign-in has expired or was started in another browser. Start it again.")


class _Flow(OpenIDConnectOAuth2Adapter):  # type: ignore[misc]
    def get_provider(self) -> "_Provider":
        return _provider(self.request)

    def get_callback_url(self, request: HttpRequest, app: SocialApp) -> str:
        return request.build_absolute_uri(settings.PUBLIC_URL + reverse("sso:callback"))


class _Provider(OpenIDConnectProvider):  # type: ignore[misc]
    oauth2_adapter_class = _Flow
    pkce_enabled_default = True

    def sociallogin_from_response(self, request: HttpRequest, response: dict[str, Any]) -> SocialLogin:
        identity = _identity(response["id_token"], response["userinfo"])
        sociallogin = super().sociallogin_from_response(request, {"sub": identity.subject})
        sociallogin.identity = identity
        sociallogin.account.extra_data = {"label": identity.label}  # No other claim is kept.
        return sociallogin


def _provider(request: HttpRequest) -> _Provider:
    sso = require_sso()
    app = SocialApp(
        provider=_Provider.id,
        provider_id=sso.issuer,
        client_id=sso.client_id,
        secret=sso.client_secret,
        settings={"server_url": sso.issuer},
    )
    return _Provider(request, app=app)


def _identity(token: dict[str, Any], profile: dict[str, Any]) -> Identity:
    subject = token["sub"]
    if profile["sub"] != subject or not subject.isprintable() or len(subject) > 191:
        raise OAuth2Error("The subject is unusable, or differs between the ID token and the profile.")
    addresses = [claims for claims in (profile, token) if isinstance(claims.get("email"), str)]
    # Lower-casing would turn some letters outside ASCII into those of someone else's address.
    verified = [each["email"] for each in addresses if _vouches_for_address(each)]
    email = next((each.lower() for each in verified if each.isascii() and each.isprintable() and "@" in each), "")
    label = str(addresses[0]["email"] if addresses else profile.get("preferred_username") or subject)
    return Identity(subject, email if len(email) <= 254 else "", label[:254] if label.isprintable() else subject)


def _vouches_for_address(claims: dict[str, Any]) -> bool:
    """Entra ID sends no `email_verified`. Its `xms_edov` says that the owner of the address's domain is verified."""
    verdict = claims.get("email_verified", claims.get("xms_edov"))
    return verdict in (True, "true", "1")
