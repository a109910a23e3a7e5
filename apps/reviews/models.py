from typing import Self

from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.urls import reverse
from django.utils import timezone

from apps.accounts.models import User
from apps.reviews.rubrics import Question
from apps.sessions.models import Session
from apps.sources.models import Source


class Thread(models.Model):
    """It names its step by key and quotes it, since a re-import may rewrite or drop the step's row."""

    session = models.ForeignKey(Session, models.CASCADE, related_name="threads")
    step_key = models.TextField(blank=True)  # Empty: about the whole session.
    quote = models.TextField(blank=True)
    assignee = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    resolved_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")

    detached = False  # Set by `comments.mark_detached`.

    def __str__(self) -> str:
        return f"Thread {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("reviews:thread", args=[self.pk])


class Comment(models.Model):
    thread = models.ForeignKey(Thread, models.CASCADE, related_name="comments")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    body = models.TextField()
    mentions = models.JSONField(default=list)  # Names of people who could read the session.
    revision = models.IntegerField(default=1)
    created_at = models.DateTimeField(default=timezone.now)
    edited_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"Comment {self.pk}"


class Notification(models.Model):
    """A comment that waits in someone's inbox. It is deleted once they have dealt with it."""

    person = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)
    comment = models.ForeignKey(Comment, models.CASCADE, related_name="+")
    is_mention = models.BooleanField()  # Otherwise a reply in a thread that they are part of.

    class Meta:
        constraints = [models.UniqueConstraint(fields=["person", "comment"], name="one_notification_per_comment")]

    def __str__(self) -> str:
        return f"Comment {self.comment_id} for {self.person}"


class Assignment(models.Model):
    session = models.OneToOneField(Session, models.CASCADE, primary_key=True, related_name="assignment")
    assignee = models.ForeignKey(User, models.PROTECT, related_name="+")
    assigned_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    assigned_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Session {self.pk} for {self.assignee}"


class Tag(models.Model):
    session = models.ForeignKey(Session, models.CASCADE, related_name="tags", db_index=False)
    name = models.CharField(max_length=40, db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["session", "name"], name="one_tag_per_name")]

    def __str__(self) -> str:
        return self.name


class Grade(models.TextChoices):
    GOOD = "good"
    MIXED = "mixed"
    BAD = "bad"


class Verdict(models.Model):
    session = models.ForeignKey(Session, models.CASCADE, related_name="verdicts", db_index=False)
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    grade = models.CharField(max_length=8, choices=Grade)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["session", "author"], name="one_verdict_per_person")]

    def __str__(self) -> str:
        return self.get_grade_display()


class SavedFilterQuerySet(models.QuerySet["SavedFilter"]):
    def visible_to(self, user: User) -> Self:
        return self.filter(Q(owner=user) | Q(shared=True))


class SavedFilter(models.Model):
    owner = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)
    name = models.CharField(max_length=60)
    query = models.TextField(blank=True)  # The session list's query string.
    shared = models.BooleanField(default=False)

    objects = SavedFilterQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["owner", "name"], name="one_filter_per_name")]

    def __str__(self) -> str:
        return self.name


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
        return self.filter(session__source__in=Source.objects.visible_to(user))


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

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "reviewer"], name="one_review_per_person")]

    def __str__(self) -> str:
        return f"Review of item {self.item_id} by {self.reviewer}"

    @property
    def steps_since(self) -> int:
        return max(0, self.item.session.step_count - self.step_count)


class Webhook(models.Model):
    """At most one row."""

    url = models.TextField()

    def __str__(self) -> str:
        return "Webhook"


class Event(models.TextChoices):
    MENTION = "mention"
    THREAD = "thread", "Thread assigned"
    SESSION = "session", "Session assigned"
    TEST = "test"


class Delivery(models.Model):
    """An announcement. It holds no text: that is worded when it is sent, under the visibility of that moment."""

    event = models.CharField(max_length=16, choices=Event)
    actor = models.ForeignKey(User, models.CASCADE, related_name="+")
    names = models.JSONField(default=list)
    session = models.ForeignKey(Session, models.CASCADE, null=True, related_name="+")
    comment = models.ForeignKey(Comment, models.CASCADE, null=True, related_name="+")
    session_count = models.IntegerField(default=1)
    created_at = models.DateTimeField(default=timezone.now)
    attempts = models.IntegerField(default=0)
    due_at = models.DateTimeField(null=True, default=timezone.now, db_index=True)  # None: sent, or given up.
    error = models.TextField(blank=True)  # Of the last attempt.

    def __str__(self) -> str:
        return f"Delivery {self.pk}"
