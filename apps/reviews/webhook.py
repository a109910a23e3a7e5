"""The outgoing webhook: its address, and what it announces. `webhook_sender.py` does the sending."""

from collections.abc import Iterable
from datetime import date, datetime
from urllib.parse import urlsplit

from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.crypto import salted_hmac

from apps.accounts.access import require_admin
from apps.accounts.audit import audit
from apps.accounts.models import User
from apps.lib.errors import Conflict, Invalid
from apps.reviews.models import Comment, Delivery, Event, Webhook
from apps.reviews.webhook_sender import send_deliveries
from apps.sessions.models import Session


def webhook_host() -> str | None:
    """All that is ever shown of the address, since the rest is a credential."""
    webhook = Webhook.objects.first()
    return urlsplit(webhook.url).hostname if webhook else None


def webhook_fingerprint() -> str:
    """Tells a form whether the address is still the one it was opened with, without giving the address away."""
    url = Webhook.objects.values_list("url", flat=True).first()
    return salted_hmac(__name__, url or "", algorithm="sha256").hexdigest()


def paused_until() -> datetime | None:
    """The end of the pause that the webhook's server has asked for, while it lasts."""
    return Webhook.objects.filter(paused_until__gt=timezone.now()).values_list("paused_until", flat=True).first()


def posts_weekly_overview() -> bool:
    return Webhook.objects.filter(weekly_overview=True).exists()


def latest_deliveries() -> list[Delivery]:
    return list(Delivery.objects.order_by("-pk")[:20])


@transaction.atomic
def set_webhook(url: str, *, by: User, shown: str | None = None) -> None:
    """Set or replace the address. `shown`, here and below, is the `webhook_fingerprint` that a form was given."""
    require_admin(by)
    url = url.strip()
    if not _is_web_address(url):
        raise Invalid("url", "Give an address that starts with https:// or http://.")
    _require_unchanged(shown)
    Webhook.objects.update_or_create(pk=1, defaults={"url": url, "paused_until": None})
    audit(by, "webhook.set", webhook_host())
    # A long wait was for the former server's sake.
    if Delivery.objects.filter(due_at__gt=timezone.now()).update(due_at=timezone.now()):
        send_deliveries.ask()


@transaction.atomic
def remove_webhook(*, by: User, shown: str | None = None) -> None:
    require_admin(by)
    _require_unchanged(shown)
    if host := webhook_host():
        audit(by, "webhook.remove", host)
    Webhook.objects.all().delete()
    Delivery.objects.all().delete()


@transaction.atomic
def send_test(*, by: User, shown: str | None = None) -> None:
    require_admin(by)
    _require_unchanged(shown)
    if not Webhook.objects.exists():
        raise Conflict("No webhook is set.")
    Delivery.objects.create(event=Event.TEST, actor=by)
    send_deliveries.ask()


@transaction.atomic
def set_weekly_overview(is_on: bool, *, by: User, shown: str | None = None) -> None:
    require_admin(by)
    _require_unchanged(shown)
    if not Webhook.objects.update(weekly_overview=is_on):
        raise Conflict("No webhook is set.")
    audit(by, "webhook.weekly_overview", "on" if is_on else "off")
    if not is_on:
        Delivery.objects.filter(event=Event.OVERVIEW, due_at__isnull=False).delete()


@transaction.atomic
def announce_week(first_day: date) -> None:
    """Queue a week's overview if it is wanted. Of all who ask for the same week, only one changes the row."""
    is_new = Q(announced_week=None) | Q(announced_week__lt=first_day)
    if Webhook.objects.filter(is_new, weekly_overview=True).update(announced_week=first_day):
        Delivery.objects.create(event=Event.OVERVIEW, week=first_day)
        send_deliveries.ask()


def announce(
    event: Event,
    actor: User,
    people: Iterable[User],
    session: Session,
    comment: Comment | None = None,
    session_count: int = 1,
) -> None:
    """Queue a message in the caller's transaction, so that it is sent if and only if the change is kept."""
    names = [person.username for person in people if person != actor]
    if names and Webhook.objects.exists():
        Delivery.objects.create(
            event=event, actor=actor, names=names, session=session, comment=comment, session_count=session_count
        )
        send_deliveries.ask()


def _require_unchanged(shown: str | None) -> None:
    exists = Webhook.objects.select_for_update().first() is not None
    if shown in (None, webhook_fingerprint()):
        return
    change = f"set the webhook to an address at {webhook_host()}" if exists else "removed the webhook"
    raise Conflict(f"Someone has {change} meanwhile, so nothing was done.")


def _is_web_address(url: str) -> bool:
    import httpx  # Late, as in `webhook_request`.

    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and bool(httpx.URL(url).host) and parts.port != 0
    except (ValueError, httpx.InvalidURL):
        return False
    return is_valid and len(url) <= 2000 and url.isprintable() and " " not in url
