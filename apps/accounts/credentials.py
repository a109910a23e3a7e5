"""API tokens and one-time sign-in links. Both are long and random, and only their hashes are kept."""

import hashlib
import secrets
from datetime import datetime, timedelta

from django.db.models import Q, QuerySet
from django.urls import reverse
from django.utils import timezone

from apps.accounts.acting import token_used_by
from apps.accounts.audit import audit
from apps.accounts.models import ApiToken, SignInLink, TokenScope, User
from apps.lib.errors import Invalid

LINK_LIFETIME = timedelta(days=1)
MAX_TOKEN_DAYS = 3650
LAST_USED_PRECISION = timedelta(hours=1)  # So that reading through the API seldom writes.


def create_token(
    user: User,
    label: str = "",
    *,
    scope: str = TokenScope.FULL,
    expires_at: datetime | None = None,
    by: User | None = None,
    made_with: ApiToken | None = None,
) -> str:
    """Return a new token's secret. One that is made with another token does not outlive it."""
    if len(label) > 100 or not label.isprintable():
        raise Invalid("label", "Use one line of at most 100 characters.")
    if scope not in TokenScope.values:
        raise Invalid("scope", "Choose read, push or full.")
    if expires_at and expires_at <= timezone.now():
        raise Invalid("expires_at", "That time has passed.")
    if made_with and made_with.expires_at:
        expires_at = min(expires_at or made_with.expires_at, made_with.expires_at)
    secret = f"tdk_{secrets.token_hex(24)}"
    token = user.tokens.create(
        label=label, prefix=secret[:10], digest=_digest(secret), scope=scope, expires_at=expires_at, made_with=made_with
    )
    audit(by, "token.create", f"{token} of {user}" + (f", made with {made_with}" if made_with else ""), scope=scope)
    return secret


def expiry_in(days: int | None) -> datetime | None:
    if days is None:
        return None
    if not 1 <= days <= MAX_TOKEN_DAYS:
        raise Invalid("days", f"Give 1 to {MAX_TOKEN_DAYS:,} days.")
    return timezone.now() + timedelta(days=days)


def revoke_token(token: ApiToken, *, by: User | None = None) -> None:
    if ApiToken.objects.filter(pk=token.pk, revoked_at=None).update(revoked_at=timezone.now()):
        audit(by, "token.revoke", f"{token} of {token.user}")


def working_tokens() -> QuerySet[ApiToken]:
    unexpired = Q(expires_at=None) | Q(expires_at__gt=timezone.now())
    return ApiToken.objects.filter(unexpired, revoked_at=None).select_related("user", "made_with")


def revoke_with_offspring(token: ApiToken, *, by: User) -> list[ApiToken]:
    """End it and all that was made with it, which whoever stole it may hold too. Returns the tokens that this ended."""
    family = _family_of(token)
    SignInLink.objects.filter(made_with__in=family).delete()
    working = [each for each in family if not each.revoked_at]
    for each in working:
        revoke_token(each, by=by)
    return working


def _family_of(token: ApiToken) -> list[ApiToken]:
    """It and the tokens that were made with it, at any remove."""
    family = {token.pk: token}
    for later in token.user.tokens.filter(pk__gt=token.pk).order_by("pk"):
        if later.made_with_id in family:
            family[later.pk] = later
    return list(family.values())


def token_of(secret: str) -> ApiToken:
    return ApiToken.objects.get(digest=_digest(secret))


def use_token(secret: str) -> ApiToken | None:
    token = working_tokens().filter(user__is_active=True, digest=_digest(secret)).first()
    if not token:
        return None
    now = timezone.now()
    if not token.last_used_at or now - token.last_used_at > LAST_USED_PRECISION:
        ApiToken.objects.filter(pk=token.pk).update(last_used_at=now)
    return token


def create_sign_in_link(user: User, base_url: str, *, by: User | None = None) -> str:
    return base_url + reverse("accounts:link", args=[create_link_secret(user, by=by)])


def create_link_secret(user: User, *, by: User | None = None) -> str:
    secret = secrets.token_urlsafe(32)
    now = timezone.now()
    SignInLink.objects.filter(expires_at__lt=now).delete()
    SignInLink.objects.create(
        user=user, digest=_digest(secret), expires_at=now + LINK_LIFETIME, made_by=by, made_with=token_used_by(by)
    )
    audit(by, "link.create", user)
    return secret


def user_of_link(secret: str) -> User | None:
    """Without using it up."""
    links = SignInLink.objects.filter(digest=_digest(secret), expires_at__gt=timezone.now(), user__is_active=True)
    link = links.select_related("user").first()
    return link.user if link else None


def use_sign_in_link(secret: str) -> User | None:
    user = user_of_link(secret)
    # Of two requests with one link, only the one that deletes it signs in.
    return user if user and SignInLink.objects.filter(digest=_digest(secret)).delete()[0] else None


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
