"""The link with which a machine joins. It is signed, so showing one stores nothing."""

import secrets
from datetime import timedelta

from django.conf import settings
from django.core import signing
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from apps.accounts.access import SignedInRequest, require_reviewer
from apps.accounts.acting import token_used_by
from apps.accounts.audit import audit
from apps.accounts.credentials import create_token, revoke_token, token_of, working_tokens
from apps.accounts.models import ApiToken, TokenScope, User
from apps.core.locks import lock
from apps.lib.errors import Forbidden
from apps.push import messages
from apps.push.models import UsedLink
from apps.push.server.machines import machine_for

LINK_LIFETIME = timedelta(hours=1)
NO_GOOD = "This link has been used, or has expired. Copy a new one from Settings → Machines on the server."


def make_link(request: SignedInRequest) -> str:
    """Return a link for this person. It ends with their password, and with the token that asked for it."""
    user = request.user
    require_reviewer(user)
    token = token_used_by(user)
    secret = _signer(user).sign(f"{user.pk}.{token.pk if token else 0}.{secrets.token_hex(8)}")
    path = reverse("push:link", args=[secret])
    return settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)


def join(joining: messages.Joining) -> messages.Welcome:
    """Use a link up, and give the machine a token that can only push."""
    owner, made_with, nonce = _opened(joining.secret)
    with lock(f"push-{owner.pk}"), transaction.atomic():
        UsedLink.objects.filter(used_at__lt=timezone.now() - LINK_LIFETIME).delete()
        _, is_unused = UsedLink.objects.get_or_create(nonce=nonce)
        if not is_unused:
            raise Forbidden(NO_GOOD)
        machine = machine_for(owner, joining.key, joining.greeting)
        if machine.token:
            revoke_token(machine.token, by=owner)
        label = f"Machine {machine}"[:100]
        secret = create_token(owner, label, scope=TokenScope.PUSH, by=owner, made_with=made_with)
        machine.token = token_of(secret)
        machine.revoked_at = None
        machine.save()
        audit(owner, "machine.join", machine)
    return messages.Welcome(secret, owner.username)


def _opened(secret: str) -> tuple[User, ApiToken | None, str]:
    """Return a good link's person, the token that made it, and what tells it from their other links."""
    user_id = secret.partition(".")[0]
    user = User.objects.filter(pk=user_id).first() if user_id.isdecimal() and len(user_id) < 18 else None
    if not user or not user.can_review:
        raise Forbidden(NO_GOOD)
    try:
        _, token_id, nonce = _signer(user).unsign(secret, max_age=LINK_LIFETIME).split(".")
    except signing.BadSignature:
        raise Forbidden(NO_GOOD) from None
    token = working_tokens().filter(pk=token_id).first()
    if int(token_id) and not token:
        raise Forbidden(NO_GOOD)
    return user, token, nonce


def _signer(user: User) -> signing.TimestampSigner:
    return signing.TimestampSigner(salt=f"join {user.get_session_auth_hash()}", sep=".")
