"""Posting last week's overview through the webhook."""

from datetime import date, datetime, timedelta
from urllib.parse import urlencode

from django.urls import reverse
from django.utils import timezone

from apps.core.address import site_url
from apps.jobs.job import job
from apps.overview.outline import outline_of
from apps.overview.report import overview_of
from apps.overview.week import WEEK_DAYS, Week, WeekQuery, whole_team
from apps.overview.wording import days_in_words, summary
from apps.reviews.webhook import announce_week
from apps.reviews.webhook_sender import excerpt

DUE_AFTER = timedelta(hours=8)  # From the start of Monday, in UTC.


@job("Posting the weekly overview", every=timedelta(minutes=10))
def post_overview() -> None:
    announce_week(last_monday_due(timezone.now()))


def last_monday_due(now: datetime) -> date:
    """Return the first day of the latest week whose post is due."""
    day = (now - DUE_AFTER).date()
    return day - timedelta(days=day.weekday() + WEEK_DAYS)


def wording(monday: date) -> str:
    """Word the post in Slack's markup, from what the whole team may read at this moment."""
    sunday = monday + timedelta(days=WEEK_DAYS - 1)
    week = Week.of(whole_team(), WeekQuery.model_construct(first=monday, last=sunday, tz="UTC"))
    overview = overview_of(week)
    page = f"{reverse('overview:overview')}?{urlencode(week.parameters())}"
    lines = [f"*{_link(page, f'The week of {days_in_words(week)}')}*", excerpt(summary(overview))]
    for heading, items in outline_of(overview).items():
        lines += ["", f"*{heading}*"]
        for item in items:
            remark = f" – {excerpt(item.remark)}" if item.remark else ""
            lines.append(f"• {_link(item.path, item.name)}{remark}")
    return "\n".join(lines)


def _link(path: str, name: str) -> str:
    return f"<{site_url()}{path}|{excerpt(name)}>"
