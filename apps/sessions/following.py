"""Working something out from sessions after ingest, in a job, and only from the steps that are new since last time."""

import time
from collections.abc import Callable, Iterator
from typing import Any, Self, TypeVar

from django.apps import apps
from django.db import models, transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.dispatch import Signal
from django.utils import timezone

from apps.core.long_writes import long_write
from apps.jobs.runner import check_stop
from apps.sessions.models import Session, Step

T = TypeVar("T")

NEVER = -1  # Before every revision.
LOOK_FOR_LIVE_S = 3

# Sent with a session as `instance`, in the transaction that takes its text away. What was made of that must go too.
text_withdrawn = Signal()


class Followed(models.Model):
    """How far a job has got with a session. Each job has a table of its own, which may hold its results too."""

    session = models.OneToOneField(Session, models.CASCADE, primary_key=True, related_name="+")
    revision = models.IntegerField(default=NEVER)
    version = models.TextField(blank=True)  # Of the job's rules. Under other rules, every step is new.

    class Meta:
        abstract = True


class OfStepQuerySet(models.QuerySet[Any]):
    def own(self) -> Self:
        """Keep the rows whose step counts in its session: not inherited, and still in the store."""
        return self.filter(step__inherited=False, step__gone=False)


class OfStep(models.Model):
    """Something that a job has worked out from one step."""

    session = models.ForeignKey(Session, models.CASCADE, related_name="+")
    step = models.ForeignKey(Step, models.DO_NOTHING, db_constraint=False, db_index=False, related_name="+")

    objects = OfStepQuerySet.as_manager()

    class Meta:
        abstract = True


def forget_rows_of_steps(session: Session) -> None:
    """Delete all that was worked out from a session's steps, since it may hold their text."""
    for model in apps.get_models():
        if issubclass(model, OfStep):
            model._default_manager.filter(session=session).delete()
    text_withdrawn.send(Session, instance=session)


def follow(
    progress: type[Any], version: str, read: Callable[[Session, int], T], write: Callable[[Session, int, T], None]
) -> None:
    """Call `read` and then `write` for each session that has changed, the latest first.

    `progress` is a `Followed` model. Both functions get the revision after which a step is new. Only `write` runs in a
    transaction. A step keeps its revision when a fork takes it over, so ask for `inherited` at the time of use.
    """
    done = progress.objects.filter(version=version)
    changed = Session.objects.exclude(Exists(done.filter(session=OuterRef("pk"), revision=OuterRef("revision"))))
    failures: dict[int, Exception] = {}
    with long_write() as give_way:
        for session_id in _latest_first(changed):
            check_stop()
            session = Session.objects.select_related("source").filter(pk=session_id).first()
            if not session or session_id in failures:
                continue
            since = done.filter(session=session).values_list("revision", flat=True).first() or NEVER
            try:
                found = read(session, since)
            except Exception as error:  # It is raised below, so that one session does not hold up all older ones.
                failures[session_id] = error
                continue
            with transaction.atomic():
                # If it has changed meanwhile, that change has asked for another run.
                if Session.objects.select_for_update().filter(pk=session_id, revision=session.revision).exists():
                    state = {"revision": session.revision, "version": version}
                    progress.objects.update_or_create(session=session, defaults=state)
                    write(session, since, found)
            give_way()
    for failure in failures.values():
        raise failure


def _latest_first(changed: QuerySet[Session]) -> Iterator[int]:
    """Yield the sessions' ids. In a long run, those that have been active since it began go in between."""
    began = timezone.now()
    looked_at = time.monotonic()
    for session_id in list(changed.order_by("-active_at").values_list("pk", flat=True)):
        if time.monotonic() - looked_at > LOOK_FOR_LIVE_S:
            yield from list(changed.filter(active_at__gte=began).values_list("pk", flat=True))
            looked_at = time.monotonic()
        yield session_id


def outdated(rows: QuerySet[Any], since: int) -> QuerySet[Any]:
    """Keep the rows whose `step` has been written again or deleted after a revision."""
    return rows.exclude(Exists(Step.objects.filter(pk=OuterRef("step"), revision__lte=since)))
