"""Working something out from sessions after ingest, in a job, and only from the steps that are new since last time."""

from collections.abc import Callable
from typing import Any, Self, TypeVar

from django.apps import apps
from django.db import models, transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.dispatch import Signal

from apps.core.long_writes import long_write
from apps.jobs.runner import check_stop
from apps.sessions.models import Session, Step

T = TypeVar("T")

NEVER = -1  # Before every revision.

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
    with long_write() as give_way:
        for session_id in list(changed.order_by("-active_at").values_list("pk", flat=True)):
            check_stop()
            session = Session.objects.select_related("source").filter(pk=session_id).first()
            if not session:
                continue
            since = done.filter(session=session).values_list("revision", flat=True).first() or NEVER
            found = read(session, since)
            with transaction.atomic():
                # If it has changed meanwhile, that change has asked for another run.
                if Session.objects.select_for_update().filter(pk=session_id, revision=session.revision).exists():
                    state = {"revision": session.revision, "version": version}
                    progress.objects.update_or_create(session=session, defaults=state)
                    write(session, since, found)
            give_way()


def outdated(rows: QuerySet[Any], since: int) -> QuerySet[Any]:
    """Keep the rows whose `step` has been written again or deleted after a revision."""
    return rows.exclude(Exists(Step.objects.filter(pk=OuterRef("step"), revision__lte=since)))
