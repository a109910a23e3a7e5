from dataclasses import dataclass, field

from django.conf import settings
from django.http import Http404, HttpRequest


@dataclass(frozen=True, slots=True)
class SingleSignOn:
    issuer: str
    client_id: str
    client_secret: str = field(repr=False)  # Empty for a public client.
    name: str  # As in "Sign in with …".
    domains: tuple[str, ...] = ()  # Anyone with a verified address in one of these may join, uninvited.
    role: str = "viewer"  # Of those who do.


def require_sso() -> SingleSignOn:
    """Until this has passed, the extra that `oidc` imports may be missing."""
    if not settings.SSO:
        raise Http404
    return settings.SSO


def template_context(request: HttpRequest) -> dict[str, str]:
    return {"sso_name": settings.SSO.name} if settings.SSO else {}
