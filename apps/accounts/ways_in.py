"""Ending the ways into an account, once someone else may have held it."""

from allauth.socialaccount.models import SocialAccount
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.models import Session as BrowserSession
from django.db.models import Q
from django.utils import timezone

from apps.accounts.audit import audit
from apps.accounts.credentials import revoke_token
from apps.accounts.models import SignInLink, User


def sign_out_browsers(person: User) -> None:
    current = BrowserSession.objects.filter(expire_date__gt=timezone.now())
    theirs = [session.pk for session in current if session.get_decoded().get(SESSION_KEY) == str(person.pk)]
    BrowserSession.objects.filter(pk__in=theirs).delete()


def end_tokens_and_links(person: User, *, by: User) -> None:
    """Also the unused links that they made for others."""
    SignInLink.objects.filter(Q(user=person) | Q(made_by=person)).delete()
    for token in person.tokens.filter(revoked_at=None):
        revoke_token(token, by=by)


def end_single_sign_on(person: User, *, by: User) -> None:
    """Whoever held the account may have connected an identity of their own to it."""
    removed, _ = SocialAccount.objects.filter(user=person).delete()
    if removed:
        audit(by, "sso.disconnect", person)
