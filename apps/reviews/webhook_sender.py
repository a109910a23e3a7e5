"""Sending the webhook's deliveries, which wait in the database, and wording them."""

import html
from datetime import timedelta

from django.db.models import Min
from django.urls import reverse
from django.utils import timezone
from django.utils.module_loading import import_string

from apps.core.address import site_url
from apps.jobs.job import job
from apps.reviews.models import Delivery, Event, Webhook
from apps.reviews.webhook_request import post

RETRY_SECONDS = (10, 60, 300, 1800, 7200)
KEPT = timedelta(days=30)
EXCERPT_LENGTH = 300


@job("Sending to the webhook")
def send_deliveries() -> None:
    """Send the deliveries that are due, and ask to run again when the next one is."""
    while delivery := _first_due():
        _attempt(delivery)
    next_due_at = Delivery.objects.aggregate(first=Min("due_at"))["first"]
    if next_due_at:
        send_deliveries.ask(within=next_due_at - timezone.now())


def _first_due() -> Delivery | None:
    """The oldest delivery that may go now. A pause that the server has asked for puts off every one of them."""
    if paused := Webhook.objects.filter(paused_until__gt=timezone.now()).first():
        Delivery.objects.filter(due_at__lt=paused.paused_until).update(due_at=paused.paused_until)
    return Delivery.objects.filter(due_at__lte=timezone.now()).order_by("pk").first()


def _attempt(delivery: Delivery) -> None:
    webhook = Webhook.objects.first()
    if not webhook:
        delivery.delete()  # It was announced just as the webhook was removed.
        return
    outcome = post(webhook.url, wording(delivery))
    if outcome.retry_at:
        Webhook.objects.filter(url=webhook.url).update(paused_until=outcome.retry_at)
    now = timezone.now()
    due_at = None
    if outcome.may_pass and delivery.attempts < len(RETRY_SECONDS):
        due_at = now + timedelta(seconds=RETRY_SECONDS[delivery.attempts])
    Delivery.objects.filter(pk=delivery.pk).update(attempts=delivery.attempts + 1, error=outcome.error, due_at=due_at)
    Delivery.objects.filter(due_at=None, created_at__lt=now - KEPT).delete()


def wording(delivery: Delivery) -> str:
    """The message, in Slack's markup. Titles and comments go only from sessions that the whole team may read."""
    if delivery.week:
        return str(import_string(import_string("config.parts.WEEKLY_POST"))(delivery.week))
    actor = delivery.actor
    names = ", ".join(delivery.names)
    session = delivery.session
    comment = delivery.comment
    if not session:
        return f"{actor} tested the webhook of <{site_url()}/|Tracedesk>."
    if delivery.session_count > 1:
        inbox = site_url() + reverse("reviews:inbox")
        return f"{actor} assigned <{inbox}|{delivery.session_count} sessions> to {names}."
    title = "a session"
    quote = ""
    if session.is_shared:
        title = excerpt(session.title)
        if comment:
            quote = f"\n> {excerpt(comment.body)}"
    subject = comment.thread if comment else session
    link = f"<{site_url()}{subject.get_absolute_url()}|{title}>"
    sentences: dict[str, str] = {
        Event.MENTION: f"{actor} mentioned {names} on {link}.",
        Event.THREAD: f"{actor} assigned a thread on {link} to {names}.",
        Event.SESSION: f"{actor} assigned {link} to {names}.",
    }
    return sentences[delivery.event] + quote


def excerpt(text: str) -> str:
    """Make one line of a text, in which nothing is a link or a mention."""
    line = " ".join(text.split())
    if len(line) > EXCERPT_LENGTH:
        line = f"{line[: EXCERPT_LENGTH - 1]}…"
    # Some chat servers ring everyone for a plain @channel; a zero-width space stops that.
    return html.escape(line, quote=False).replace("@", "@\u200b")
