"""Which person an account at the provider belongs to."""

import re
from dataclasses import dataclass
from itertools import count

from allauth.socialaccount.models import SocialAccount
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.db.models import QuerySet

from apps.accounts.access import require_admin
from apps.accounts.adapter import DEACTIVATED
from apps.accounts.audit import audit
from apps.accounts.models import User
from apps.accounts.people import add_user
from apps.accounts.sso.options import require_sso
from apps.core.locks import lock
from apps.lib.errors import Conflict, Forbidden, Invalid

LOCK = "identities"


@dataclass(frozen=True, slots=True)
class Identity:
    subject: str  # The provider's id, which stays when a name or an address changes.
    verified_email: str  # In lower case. Empty unless the provider vouches for it.
    label: str  # For people to recognise it by. Nothing is decided on it.


def connections() -> QuerySet[SocialAccount]:
    """Kept by issuer, since another provider may give the same id to someone else."""
    rows: QuerySet[SocialAccount] = SocialAccount.objects.filter(provider=require_sso().issuer)
    return rows


def open_invitations() -> QuerySet[User]:
    """An address admits only to an account that was never used, so it opens nobody's private sources."""
    return User.objects.exclude(email="").filter(last_login=None, is_active=True)


def person_for(identity: Identity) -> User:
    with lock(LOCK), transaction.atomic():
        if known := connections().filter(uid=identity.subject).first():
            person: User = known.user
            if not person.is_active:
                raise Forbidden(DEACTIVATED)
            return person
        person = _invited_or_new(identity)
        _connect(person, identity)
        return person


def connect(person: User, identity: Identity) -> None:
    with lock(LOCK), transaction.atomic():
        if connections().filter(uid=identity.subject).exclude(user=person).exists():
            raise Conflict(f"{identity.label} is connected to another person here.")
        if not connections().filter(uid=identity.subject).exists():
            _connect(person, identity)


@transaction.atomic
def disconnect(person: User) -> None:
    if not person.has_usable_password():
        raise Conflict("Set a password first, or you could not sign in again.")
    if connections().filter(user=person).delete()[0]:
        audit(person, "sso.disconnect", person)


def invite_by_email(name: str, email: str, role: str, *, by: User) -> User:
    require_admin(by)
    email = email.strip().lower()
    try:
        validate_email(email if len(email) <= 254 else "")
    except ValidationError:
        raise Invalid("email", "That is not an e-mail address.") from None
    with lock(LOCK), transaction.atomic():
        if holder := User.objects.filter(email=email, is_active=True).first():
            raise Invalid("email", f"{holder} has that address.")
        return _add_person(name.strip(), email, role, by)


def _invited_or_new(identity: Identity) -> User:
    email = identity.verified_email
    if email and (invited := open_invitations().filter(email=email).first()):
        return invited
    is_welcome = email.rpartition("@")[2] in require_sso().domains
    if email and is_welcome and not User.objects.filter(email=email).exists():
        return _add_person(_free_name(email), email, require_sso().role, None)
    unverified = "" if email else " The provider did not vouch for an e-mail address."
    raise Forbidden(
        f"{identity.label} is not connected to anyone here.{unverified} Ask an admin for an invitation. "
        "If you have an account, sign in another way and connect it under Settings, Single sign-on."
    )


def _connect(person: User, identity: Identity) -> None:
    if connections().filter(user=person).exists():
        raise Conflict(f"{person} is connected to another account at the provider. Disconnect that one first.")
    SocialAccount.objects.create(
        user=person, provider=require_sso().issuer, uid=identity.subject, extra_data={"label": identity.label}
    )
    if identity.verified_email:  # So that deactivating them is not undone by joining afresh.
        User.objects.filter(pk=person.pk, email="").update(email=identity.verified_email)
    audit(person, "sso.connect", person, identity=identity.label)


def _add_person(name: str, email: str, role: str, by: User | None) -> User:
    person = add_user(name, role, by=by)
    person.email = email
    person.save(update_fields=["email"])
    return person


def _free_name(email: str) -> str:
    stem = re.sub(r"[^\w.-]", "", email.rpartition("@")[0]).lstrip(".-")[:56] or "person"
    names = (stem if number == 1 else f"{stem}{number}" for number in count(1))
    return next(name for name in names if not User.objects.filter(username__iexact=name).exists())
