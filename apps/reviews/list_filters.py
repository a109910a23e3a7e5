"""The filters that reviewing adds to the session list."""

from django.db.models import Q

from apps.accounts.models import User
from apps.lib.errors import Invalid
from apps.reviews.access import all_reviewers
from apps.reviews.handover import visible_tags
from apps.reviews.models import Assignment, Grade, Review, State, Tag, Verdict
from apps.sessions.filters import Choices, Filter


def _unreviewed(value: str, user: User) -> Q:
    scored = Review.objects.filter(state=State.SUBMITTED).values("item__session")
    return ~Q(pk__in=Verdict.objects.values("session")) & ~Q(pk__in=scored)


def _tag(name: str, user: User) -> Q:
    return Q(pk__in=Tag.objects.filter(name=name.lower()).values("session"))


def _assignee(name: str, user: User) -> Q:
    return Q(pk__in=Assignment.objects.filter(assignee__username__iexact=name).values("session"))


def _verdict(grade: str, user: User) -> Q:
    if grade not in Grade.values:
        raise Invalid("verdict", "Give good, mixed or bad.")
    return Q(pk__in=Verdict.objects.filter(grade=grade).values("session"))


def _tags(user: User) -> Choices:
    return visible_tags(user).order_by("name").values_list("name", "name").distinct()


def _reviewers(user: User) -> Choices:
    return all_reviewers().values_list("username", "username")


LIST_FILTERS = (
    Filter("unreviewed", "Unreviewed", "It has no verdict and no submitted score.", _unreviewed, flag=True, tab=True),
    Filter("assignee", "Assignee", "The person to whom it is assigned.", _assignee, _reviewers),
    Filter("tag", "Tag", "One of its tags.", _tag, _tags),
    Filter("verdict", "Verdict", "Someone's verdict: good, mixed or bad.", _verdict, lambda user: Grade.choices),
)
