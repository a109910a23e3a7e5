"""What an admin does to other people's accounts."""

from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from apps.accounts.access import require_admin
from apps.accounts.audit import audit
from apps.accounts.credentials import create_link_secret
from apps.accounts.models import AuditEntry, Role, SignInLink, User
from apps.accounts.people import add_user
from apps.accounts.ways_in import end_single_sign_on, end_tokens_and_links, sign_out_browsers
from apps.lib.errors import Conflict, Invalid

RESET = "password.reset"
RESET_NOTICE_PERIOD = timedelta(days=30)


@transaction.atomic
def invite(name: str, role: str, base_url: str, *, by: User) -> tuple[User, str]:
    require_admin(by)
    person = add_user(name.strip(), role, by=by)
    return person, _join_link(person, base_url, by)


@transaction.atomic
def change_person(person: User, *, by: User, role: str | None = None, is_active: bool | None = None) -> User:
    require_admin(by)
    if role is not None and role not in Role.values:
        raise Invalid("role", "Choose viewer, reviewer or admin.")
    # Locked, so that two admins cannot each remove the other.
    admins = list(User.objects.select_for_update().filter(role=Role.ADMIN, is_active=True).order_by("pk"))
    if admins == [person] and (role not in (None, Role.ADMIN) or is_active is False):
        raise Conflict(f"{person} is the only admin. Make someone else an admin first.")
    person.refresh_from_db()
    if role not in (None, person.role):
        audit(by, "user.role", person, before=person.role, role=role)
        User.objects.filter(pk=person.pk).update(role=role)
        SignInLink.objects.filter(made_by=person).delete()  # Only an admin may hold links to other accounts.
    if is_active not in (None, person.is_active):
        audit(by, "user.reactivate" if is_active else "user.deactivate", person)
        User.objects.filter(pk=person.pk).update(is_active=is_active)
    if is_active is False:
        sign_out_browsers(person)
        end_tokens_and_links(person, by=by)
    person.refresh_from_db()
    return person


@transaction.atomic
def reset_password(person: User, base_url: str, *, by: User) -> str:
    """End every way into the account, and return a link that opens it.

    Whoever holds the link can read this person's private sources, so they cannot fail to notice that it was made.
    """
    require_admin(by)
    if not person.is_active:
        raise Conflict(f"{person} is deactivated. Reactivate them first.")
    if person == by:
        raise Conflict("Change your own password under Settings → Account.")
    person.set_unusable_password()
    person.save(update_fields=["password"])
    sign_out_browsers(person)
    end_tokens_and_links(person, by=by)
    end_single_sign_on(person, by=by)
    audit(by, RESET, person)
    return _join_link(person, base_url, by)


def resets_of(person: User) -> QuerySet[AuditEntry]:
    return AuditEntry.objects.filter(action=RESET, target=person.username).select_related("actor").order_by("-at")


def recent_reset_of(person: User) -> AuditEntry | None:
    return resets_of(person).filter(at__gt=timezone.now() - RESET_NOTICE_PERIOD).first()


def _join_link(person: User, base_url: str, by: User) -> str:
    return base_url + reverse("accounts:join", args=[create_link_secret(person, by=by)])
