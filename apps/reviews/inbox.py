"""What waits for one person."""

from django.db.models import QuerySet

from apps.accounts.models import User
from apps.reviews.access import visible_threads
from apps.reviews.models import Assignment, Notification, Thread
from apps.sessions.models import Session


def assigned_sessions(user: User) -> QuerySet[Assignment]:
    assignments = Assignment.objects.filter(assignee=user, session__in=Session.objects.visible_to(user))
    return assignments.select_related("session", "assigned_by").order_by("-assigned_at", "-pk")


def assigned_threads(user: User) -> QuerySet[Thread]:
    return visible_threads(user).filter(assignee=user, resolved_by=None).select_related("session")


def notifications(user: User) -> QuerySet[Notification]:
    own = Notification.objects.filter(person=user, comment__thread__session__in=Session.objects.visible_to(user))
    return own.select_related("comment__author", "comment__thread__session").order_by("-pk")


def waiting_count(user: User) -> int:
    """Count in one query, since every page shows it."""
    sessions = assigned_sessions(user).order_by().values("pk")
    threads = assigned_threads(user).values("pk")
    return sessions.union(threads, notifications(user).order_by().values("pk"), all=True).count()
