"""The sample reviewers. They have no password, link or token, so nobody can sign in as one."""

from itertools import count

from django.db import transaction
from django.db.models import ProtectedError, QuerySet

from apps.accounts.audit import audit
from apps.accounts.models import Role, User
from apps.accounts.people import add_user
from apps.accounts.team import change_person
from apps.reviews.models import Assignment, Queue, Thread
from apps.samples.models import SamplePerson


def sample_people() -> QuerySet[User]:
    return User.objects.filter(pk__in=SamplePerson.objects.values("user"))


def add_people(*, by: User) -> dict[str, User]:
    """By the names that the stories use."""
    return {name: _add_person(name, by=by) for name in ("lead", "dev")}


def _add_person(name: str, *, by: User) -> User:
    free = f"sample-{name}"
    numbers = count(2)
    while User.objects.filter(username__iexact=free).exists():
        free = f"sample-{name}-{next(numbers)}"
    return SamplePerson.objects.create(user=add_user(free, Role.REVIEWER, by=by)).user


@transaction.atomic
def remove_people(*, by: User) -> None:
    """With their queues. What was handed to them is unassigned."""
    people = list(sample_people())
    Queue.objects.filter(owner__in=people, items=None).delete()
    Assignment.objects.filter(assignee__in=people).delete()
    Thread.objects.filter(assignee__in=people).update(assignee=None)
    SamplePerson.objects.all().delete()
    for person in people:
        if _delete_if_unused(person):
            audit(by, "user.remove", person)
        else:
            change_person(person, by=by, is_active=False)


def _delete_if_unused(person: User) -> bool:
    """An admin may have given the account to someone, whose work stays."""
    if person.last_login:
        return False
    try:
        person.delete()
    except ProtectedError:
        return False
    return True
