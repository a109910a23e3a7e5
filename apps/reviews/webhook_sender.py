"""Sends the webhook's deliveries from a thread that runs while any is pending. They wait in the database."""

import html
import logging
import threading
from datetime import timedelta

from django.core.signals import request_started
from django.db import DatabaseError, connection
from django.db.models import Min
from django.urls import reverse
from django.utils import timezone

from apps.core.address import site_url
from apps.reviews.models import Delivery, Event, Webhook
from apps.reviews.webhook_request import Outcome, post
from apps.sources.models import Visibility

RETRY_SECONDS = (10, 60, 300, 1800, 7200)
CLAIM = timedelta(minutes=2)  # If its sender dies, a delivery falls due again after this.
KEPT = timedelta(days=30)
EXCERPT_LENGTH = 300

_log = logging.getLogger(__name__)
_guard = threading.Lock()
_woken = threading.Event()
_thread: threading.Thread | None = None


def wake() -> threading.Thread:
    global _thread
    with _guard:
        _woken.set()
        if not (_thread and _thread.is_alive()):
            _thread = threading.Thread(target=_run, name="webhook", daemon=True)
            _thread.start()
        return _thread


def resume(sender: type, **kwargs: object) -> None:
    """At a server's first request, take up what its last run left unsent."""
    request_started.disconnect(resume, sender=sender)
    wake()


def _run() -> None:
    global _thread
    while True:
        _woken.clear()
        try:
            pause = send_due()
        except DatabaseError as error:
            _log.warning("The webhook waits for the database: %s", error)
            pause = RETRY_SECONDS[0]
        finally:
            connection.close()
        with _guard:
            if pause is None and not _woken.is_set():
                _thread = None
                return
        _woken.wait(pause)


def send_due() -> float | None:
    """Returns the seconds until the next delivery falls due, if any is left."""
    while delivery := _first_due():
        # Of several web processes, only the one that moves the time sends.
        if Delivery.objects.filter(pk=delivery.pk, due_at=delivery.due_at).update(due_at=timezone.now() + CLAIM):
            _attempt(delivery)
    due_at = Delivery.objects.aggregate(first=Min("due_at"))["first"]
    return due_at and max(0.0, (due_at - timezone.now()).total_seconds())


def _first_due() -> Delivery | None:
    """The oldest delivery that may go now. A pause that the server has asked for puts off every one of them."""
    if paused := Webhook.objects.filter(paused_until__gt=timezone.now()).first():
        Delivery.objects.filter(due_at__lt=paused.paused_until).update(due_at=paused.paused_until)
    return Delivery.objects.filter(due_at__lte=timezone.now()).order_by("pk").first()


def _attempt(delivery: Delivery) -> None:
    webhook = Webhook.objects.first()
    outcome = post(webhook.url, wording(delivery)) if webhook else Outcome("No webhook is set.")
    if webhook and outcome.retry_at:
        Webhook.objects.filter(url=webhook.url).update(paused_until=outcome.retry_at)
    now = timezone.now()
    due_at = None
    if outcome.may_pass and delivery.attempts < len(RETRY_SECONDS):
        due_at = now + timedelta(seconds=RETRY_SECONDS[delivery.attempts])
    Delivery.objects.filter(pk=delivery.pk).update(attempts=delivery.attempts + 1, error=outcome.error, due_at=due_at)
    Delivery.objects.filter(due_at=None, created_at__lt=now - KEPT).delete()


def wording(delivery: Delivery) -> str:
    """In Slack's markup. Titles and comments go only from sessions that the whole team may read."""
    actor, names, session = delivery.actor, ", ".join(delivery.names), delivery.session
    if not session:
        return f"{actor} tested the webhook of <{site_url()}/|Tracedesk>."
    if delivery.session_count > 1:
        inbox = site_url() + reverse("reviews:inbox")
        return f"{actor} assigned <{inbox}|{delivery.session_count} sessions> to {names}."
    is_open, comment = session.source.visibility == Visibility.TEAM, delivery.comment
    path = comment.thread.get_absolute_url() if comment else session.get_absolute_url()
    link = f"<{site_url()}{path}|{_excerpt(session.title) if is_open else 'a session'}>"
    sentences: dict[str, str] = {
        Event.MENTION: f"{actor} mentioned {names} on {link}.",
        Event.THREAD: f"{actor} assigned a thread on {link} to {names}.",
        Event.SESSION: f"{actor} assigned {link} to {names}.",
    }
    return sentences[delivery.event] + (f"\n> {_excerpt(comment.body)}" if comment and is_open else "")


def _excerpt(text: str) -> str:
    line = " ".join(text.split())
    line = line if len(line) <= EXCERPT_LENGTH else f"{line[: EXCERPT_LENGTH - 1]}…"
    # Some chat servers ring everyone for a plain @channel; a zero-width space stops that.
    return html.escape(line, quote=False).replace("@", "@\u200b")
