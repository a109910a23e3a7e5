"""The commits and pull requests that came of sessions in a week."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import Q
from django.urls import reverse

from apps.core.times import from_ms, to_ms
from apps.overview.week import Week
from apps.repositories.addresses import commit_page, pull_page
from apps.repositories.models import OpenedPull
from apps.repositories.shipped import commits_between

SHOWN = 5
_NO_TIME = Q(step__at_ms=None)


@dataclass(frozen=True, slots=True)
class Item:
    name: str  # "#57" or a short hash. Empty for a commit that printed none.
    title: str
    page_url: str
    at: datetime


@dataclass(frozen=True, slots=True)
class Shipped:
    commits: int
    pull_requests: int
    latest: list[Item]  # Pull requests, then commits.


def shipped_in(week: Week) -> Shipped:
    commits = commits_between(week.start, week.end, week.is_readable(), week.user)
    pull_count, latest = _pull_requests(week)
    for commit in commits[: SHOWN - len(latest)]:
        page_url = commit_page(commit.sha) if commit.sha else reverse("sessions:transcript", args=[commit.session_id])
        latest.append(Item(commit.sha[:7], commit.subject, page_url, commit.at))
    return Shipped(len(commits), pull_count, latest)


def _pull_requests(week: Week) -> tuple[int, list[Item]]:
    """Count those that were opened, and list the latest."""
    timed = Q(step__at_ms__gte=to_ms(week.start), step__at_ms__lt=to_ms(week.end))
    untimed = _NO_TIME & Q(session__active_at__gte=week.start, session__active_at__lt=week.end)
    opened = OpenedPull.objects.own().filter(week.is_readable(), timed | untimed).order_by("pk")
    rows = opened.values_list("remote", "number", "title", "step__at_ms", "session__active_at", named=True)
    pulls = {(row.remote, row.number): row for row in rows}
    dated = [(from_ms(row.step__at_ms) or row.session__active_at, row) for row in pulls.values()]
    dated.sort(key=lambda pair: pair[0], reverse=True)
    latest = [Item(f"#{row.number}", row.title, pull_page(row.remote, row.number), at) for at, row in dated[:SHOWN]]
    return len(pulls), latest
