"""Assignments, tags and quick verdicts, for one session or many."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from django.db import transaction
from django.db.models import Count, QuerySet
from django.utils.text import Truncator

from apps.accounts.access import require_reviewer
from apps.accounts.models import User
from apps.lib.errors import Invalid, NotFound
from apps.reviews.comments import assignee_for, require_unchanged
from apps.reviews.input_checks import typed_line
from apps.reviews.models import Assignment, Comment, Event, Grade, Review, State, Tag, Verdict
from apps.reviews.subagents import subagent_comments
from apps.reviews.webhook import announce
from apps.sessions.models import Session

MAX_AT_ONCE = 500


@dataclass(slots=True)
class Standing:
    """Where a session's review stands."""

    assignee: str | None = None
    tags: list[str] = field(default_factory=list)
    verdicts: dict[str, str] = field(default_factory=dict)  # Name to grade.
    comments: int = 0
    subagent_comments: int = 0
    scores: int = 0  # Submitted reviews in queues.

    @property
    def grade(self) -> str | None:
        grades = set(self.verdicts.values())
        return Grade.MIXED.value if len(grades) > 1 else next(iter(grades), None)

    @property
    def all_comments(self) -> int:
        return self.comments + self.subagent_comments


def standings(sessions: Collection[Session]) -> dict[int, Standing]:
    if not sessions:
        return {}
    result = {session.pk: Standing() for session in sessions}
    ids = list(result)
    for pk, name in Assignment.objects.filter(session__in=ids).values_list("session", "assignee__username"):
        result[pk].assignee = name
    for pk, name in Tag.objects.filter(session__in=ids).order_by("name").values_list("session", "name"):
        result[pk].tags.append(name)
    for pk, name, grade in Verdict.objects.filter(session__in=ids).values_list("session", "author__username", "grade"):
        result[pk].verdicts[name] = grade
    comments = Comment.objects.filter(thread__session__in=ids).order_by()
    for pk, count in comments.values_list("thread__session").annotate(count=Count("pk")):
        result[pk].comments = count
    for pk, counts in subagent_comments(sessions).items():
        result[pk].subagent_comments = sum(counts.values())
    reviews = Review.objects.filter(item__session__in=ids, state=State.SUBMITTED)
    for pk, count in reviews.values_list("item__session").annotate(count=Count("pk")):
        result[pk].scores = count
    return result


def picked_sessions(user: User, ids: Sequence[int]) -> list[Session]:
    if not 1 <= len(ids) <= MAX_AT_ONCE:
        raise Invalid("session_ids", f"Pick between 1 and {MAX_AT_ONCE} sessions.")
    found = Session.objects.visible_to(user).in_bulk([pk for pk in ids if 0 < pk < 2**63])
    if len(found) < len(set(ids)):
        raise NotFound("One of these sessions is no longer here. Nothing was changed.")
    return [found[pk] for pk in dict.fromkeys(ids)]


def visible_tags(user: User) -> QuerySet[Tag]:
    return Tag.objects.filter(session__in=Session.objects.visible_to(user))


@transaction.atomic
def assign(sessions: Sequence[Session], name: str, *, by: User, previous: Mapping[int, str] | None = None) -> int:
    """Assign sessions, and return how many that changed. An empty name is nobody.

    `previous` has the assignee whom the caller saw, by session id, where that matters to them.
    """
    require_reviewer(by)
    assignee = assignee_for(sessions, name)
    ids = [session.pk for session in sessions]
    list(Session.objects.select_for_update().filter(pk__in=ids).order_by("pk").values("pk"))
    before = {each.pk: each.assignee for each in Assignment.objects.filter(session__in=ids).select_related("assignee")}
    changed = [session for session in sessions if before.get(session.pk) != assignee]
    for session in changed:
        subject = f"“{Truncator(session.title).chars(60)}”" if len(sessions) > 1 else "this"
        require_unchanged(before.get(session.pk), (previous or {}).get(session.pk), subject)
    Assignment.objects.filter(session__in=changed).delete()
    if assignee and changed:
        Assignment.objects.bulk_create(Assignment(session=each, assignee=assignee, assigned_by=by) for each in changed)
        announce(Event.SESSION, by, [assignee], changed[0], session_count=len(changed))
    return len(changed)


@transaction.atomic
def change_tags(sessions: Sequence[Session], *, by: User, add: Sequence[str] = (), remove: Sequence[str] = ()) -> int:
    """Add and remove tags, and return how many sessions that changed."""
    require_reviewer(by)
    if len(add) + len(remove) > 20:
        raise Invalid("tags", "Change at most 20 tags at a time.")
    if any("," in name for name in add):
        raise Invalid("tags", "A comma separates tags, so it cannot be part of one.")
    added, removed = ({typed_line("tags", name.lower(), 40) for name in names} for names in (add, remove))
    named = Tag.objects.filter(session__in=sessions, name__in=added | removed)
    before = set(named.values_list("session", "name"))
    named.filter(name__in=removed).delete()
    tags = (Tag(session=session, name=name) for session in sessions for name in added)
    Tag.objects.bulk_create(tags, ignore_conflicts=True)
    after = set(named.values_list("session", "name"))
    return len({session_id for session_id, _ in before ^ after})


@transaction.atomic
def give_verdict(sessions: Sequence[Session], grade: str, *, by: User) -> int:
    """Set this person's own verdict, and return how many sessions that changed. An empty grade takes it back."""
    require_reviewer(by)
    own = Verdict.objects.filter(session__in=sessions, author=by)
    if not grade:
        return own.delete()[0]
    if grade not in Grade.values:
        raise Invalid("verdict", "Choose good, mixed or bad.")
    unchanged = own.filter(grade=grade).count()
    verdicts = (Verdict(session=session, author=by, grade=grade) for session in sessions)
    Verdict.objects.bulk_create(
        verdicts, update_conflicts=True, unique_fields=["session", "author"], update_fields=["grade"]
    )
    return len(sessions) - unchanged
