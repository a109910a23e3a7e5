"""Queues, with their rubrics, sessions and reviews."""

from typing import Self

from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.urls import reverse
from django.utils import timezone

from apps.accounts.models import User
from apps.reviews.rubrics import Question
from apps.sessions.models import Session


class QueueQuerySet(models.QuerySet["Queue"]):
    def visible_to(self, user: User) -> Self:
        """One's own, and those that hold a session which one may read."""
        return self.filter(Q(owner=user) | Exists(Item.objects.visible_to(user).filter(queue=OuterRef("pk"))))


class Queue(models.Model):
    name = models.CharField(max_length=100)
    owner = models.ForeignKey(User, models.PROTECT, related_name="+")
    query = models.TextField(null=True)  # noqa: DJ001  None: its sessions were picked one by one.
    sample_size = models.PositiveIntegerField(null=True)
    reviewers = models.ManyToManyField(User, related_name="+")
    reviews_per_session = models.PositiveSmallIntegerField(default=1)
    closed = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    objects = QueueQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("reviews:queue", args=[self.pk])

    @property
    def rubric(self) -> "Rubric":
        return self.rubrics.latest("version")


class Rubric(models.Model):
    """Never changed: an edit makes the next version."""

    queue = models.ForeignKey(Queue, models.CASCADE, related_name="rubrics", db_index=False)
    version = models.PositiveIntegerField()
    content = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["queue", "version"], name="one_rubric_per_version")]

    def __str__(self) -> str:
        return f"Rubric version {self.version}"

    @property
    def questions(self) -> list[Question]:
        return [Question(question["text"], tuple(question["options"])) for question in self.content]


class ItemQuerySet(models.QuerySet["Item"]):
    def visible_to(self, user: User) -> Self:
        return self.filter(session__in=Session.objects.visible_to(user))


class Item(models.Model):
    queue = models.ForeignKey(Queue, models.CASCADE, related_name="items", db_index=False)
    session = models.ForeignKey(Session, models.CASCADE, related_name="queue_items")

    objects = ItemQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["queue", "session"], name="one_item_per_session")]

    def __str__(self) -> str:
        return f"Session {self.session_id} in queue {self.queue_id}"

    def get_absolute_url(self) -> str:
        return f"{reverse('sessions:transcript', args=[self.session_id])}?queue={self.queue_id}"


class State(models.TextChoices):
    DRAFT = "draft"
    SKIPPED = "skipped"
    SUBMITTED = "submitted"


class ReviewQuerySet(models.QuerySet["Review"]):
    def begun(self) -> Self:
        """Those that hold any work. The rest are reservations and skips."""
        return self.exclude(answers={}, note="", evidence=[])


class Review(models.Model):
    """One person's answers for one item. Nobody else writes this row."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="reviews", db_index=False)
    reviewer = models.ForeignKey(User, models.PROTECT, related_name="+")
    rubric = models.ForeignKey(Rubric, models.CASCADE, related_name="+")
    state = models.CharField(max_length=16, choices=State, default=State.DRAFT)
    answers = models.JSONField(default=dict)  # Question key to option.
    note = models.TextField(blank=True)
    evidence = models.JSONField(default=list)  # Of {step_key, position, quote}.
    step_count = models.IntegerField()  # The session's, as the reviewer saw it.
    saved_at = models.DateTimeField(default=timezone.now)

    objects = ReviewQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "reviewer"], name="one_review_per_person")]

    def __str__(self) -> str:
        return f"Review of item {self.item_id} by {self.reviewer}"

    @property
    def is_begun(self) -> bool:
        return bool(self.answers or self.note or self.evidence)

    @property
    def steps_since(self) -> int:
        return max(0, self.item.session.step_count - self.step_count)
