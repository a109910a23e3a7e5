"""The outgoing webhook: its address, and what it announces. `courier.py` does the sending."""

from collections.abc import Iterable
from urllib.parse import urlsplit

from django.db import transaction

from apps.accounts.access import require_admin
from apps.accounts.audit import audit
from apps.accounts.models import User
from apps.reviews import courier
from apps.reviews.models import Comment, Delivery, Event, Webhook
from apps.sessions.models import Session
from apps.stores.errors import Conflict, Invalid


def webhook_host() -> str | None:
    """All that is ever shown of the address, since the rest is a credential."""
    webhook = Webhook.objects.first()
    return urlsplit(webhook.url).hostname if webhook else None


def latest_deliveries() -> list[Delivery]:
    return list(Delivery.objects.order_by("-pk")[:20])


@transaction.atomic
def set_webhook(url: str, *, by: User) -> None:
    require_admin(by)
    url = url.strip()
    if not _is_web_address(url):
        raise Invalid("url", "Give an address that starts with https:// or http://.")
    Webhook.objects.update_or_create(pk=1, defaults={"url": url})
    audit(by, "webhook.set", webhook_host())


@transaction.atomic
def remove_webhook(*, by: User) -> None:
    require_admin(by)
    if host := webhook_host():
        audit(by, "webhook.remove", host)
    Webhook.objects.all().delete()
    Delivery.objects.all().delete()


def send_test(*, by: User) -> None:
    require_admin(by)
    if not Webhook.objects.exists():
        raise Conflict("No webhook is set.")
    Delivery.objects.create(event=Event.TEST, actor=by)
    transaction.on_commit(courier.wake)


def announce(
    event: Event,
    actor: User,
    people: Iterable[User],
    session: Session,
    comment: Comment | None = None,
    session_count: int = 1,
) -> None:
    """Saved in the caller's transaction, so it is sent if and only if the change is kept."""
    names = [person.username for person in people if person != actor]
    if names and Webhook.objects.exists():
        Delivery.objects.create(
            event=event, actor=actor, names=names, session=session, comment=comment, session_count=session_count
        )
        transaction.on_commit(courier.wake)


def _is_web_address(url: str) -> bool:
    import httpx  # Late, as in the courier.

    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and bool(httpx.URL(url).host) and parts.port != 0
    except (ValueError, httpx.InvalidURL):
        return False
    return is_valid and len(url) <= 2000 and url.isprintable() and " " not in url
