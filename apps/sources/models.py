from pathlib import Path
from typing import Any, Self

from django.apps import apps
from django.db import models
from django.db.models import Exists, OuterRef, Q, Window
from django.db.models.functions import RowNumber
from django.utils import timezone

from apps.accounts.models import User
from apps.lib.errors import Forbidden
from apps.stores.format import Format
from apps.stores.registry import FORMATS

ALIAS_PREFIX = "totals-"  # Of what stands for a path or an id that never left the machine which pushes its totals.


class Visibility(models.TextChoices):
    TEAM = "team", "Team can read"
    TOTALS = "totals", "Totals only"
    PRIVATE = "private", "Private"


def _sessions() -> Any:
    return apps.get_model("agent_sessions", "Session").objects  # Sessions lie a layer above.


class SourceQuerySet(models.QuerySet["Source"]):
    """Access is decided here and in `SessionQuerySet`. Being an admin gives no sight of anything."""

    def visible_to(self, user: User) -> Self:
        """Sources that this person may look into. Their owners may keep some of their sessions back."""
        return self.filter(Q(owner=user) | Q(visibility=Visibility.TEAM))

    def wholly_visible_to(self, user: User) -> Self:
        """Sources that keep nothing back from this person. Only of these may the files themselves be read."""
        return self.filter(Q(owner=user) | Q(pk__in=Source.objects.wholly_shared().values("pk")))

    def wholly_shared(self) -> Self:
        shared = self.filter(visibility=Visibility.TEAM, rest_visibility=Visibility.TEAM)
        return shared.exclude(pk__in=_sessions().kept_back().values("source"))

    def counted_for(self, user: User) -> Self:
        """Sources whose figures go into this person's totals."""
        return self.filter(Q(owner=user) | ~Q(visibility=Visibility.PRIVATE))

    def left_to(self, user: User) -> Self:
        """Deactivated people's sources, which an admin may narrow or purge. That gives no sight of their text."""
        if not user.is_admin:
            return self.none()
        return self.filter(owner__is_active=False)

    def listed_for(self, user: User) -> Self:
        """Sources that have a row on this person's Sources page."""
        return self.counted_for(user) | self.left_to(user)


class Source(models.Model):
    kind = models.CharField(max_length=32)
    path = models.TextField()
    name = models.CharField(max_length=200)
    machine = models.CharField(max_length=200, blank=True)  # Set when another machine pushes it; it has no files here.
    owner = models.ForeignKey(User, models.PROTECT, null=True, blank=True, related_name="sources")
    visibility = models.CharField(max_length=16, choices=Visibility, default=Visibility.TEAM)
    # Of what no choice for a project covers: its new projects and its own configs. `visibility` limits it all.
    rest_visibility = models.CharField(max_length=16, choices=Visibility, default=Visibility.TEAM)
    writable = models.BooleanField(default=False)
    sample = models.BooleanField(default=False)
    retention_days = models.PositiveIntegerField(null=True, blank=True)  # None: keep sessions for ever.
    created_at = models.DateTimeField(default=timezone.now)

    synced_at = models.DateTimeField(null=True)  # When it was last found in step with its files.
    offline_reason = models.TextField(blank=True)
    files_done = models.IntegerField(default=0)  # Of the sync in progress; both are 0 between syncs.
    files_total = models.IntegerField(default=0)
    listing_digest = models.BigIntegerField(null=True)  # Of the file listing that was last imported whole.

    objects = SourceQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["kind", "path"], condition=Q(machine=""), name="one_source_per_store"),
            models.UniqueConstraint(
                fields=["owner", "machine", "kind", "path"], condition=~Q(machine=""), name="one_source_per_push"
            ),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def root(self) -> Path:
        """Whoever pushes a source chooses its path, which must never be taken for a folder on this server."""
        if self.machine:
            raise Forbidden(f"{self} is pushed from {self.machine}, so its files are not on this server.")
        return Path(self.path)

    @property
    def shown_path(self) -> str:
        return "" if self.machine and self.path.startswith(ALIAS_PREFIX) else self.path

    @property
    def public_name(self) -> str:
        """What it is called for those who may not read it."""
        return f"{self.owner}’s {self.format.label}"

    @property
    def is_shared_by_project(self) -> bool:
        if self.visibility != Visibility.TEAM or not self.format.has_sessions:
            return False
        return bool(self.machine) or self.rest_visibility != Visibility.TEAM

    @property
    def who_reads(self) -> str:
        if self.is_shared_by_project:
            return f"Everyone with an account here can read the projects that {self.owner} shares."
        if self.visibility == Visibility.TEAM:
            return "Everyone with an account here can read it."
        if self.visibility == Visibility.TOTALS:
            return f"Only {self.owner} can read it. Everyone else sees its totals."
        return f"Only {self.owner} can read it."

    @property
    def format(self) -> Format:
        return FORMATS[self.kind]


class ProblemQuerySet(models.QuerySet["Problem"]):
    def visible_to(self, user: User) -> Self:
        """A problem names a file and shows a line of it, so one that belongs to no session needs the whole source."""
        its_sessions = _sessions().filter(source=OuterRef("source"), unit=OuterRef("unit"))
        is_shared = Exists(its_sessions) & ~Exists(its_sessions.exclude(visibility=Visibility.TEAM))
        in_whole_source = Q(source__in=Source.objects.wholly_visible_to(user))
        return self.filter(in_whole_source | is_shared, source__in=Source.objects.visible_to(user))

    def open(self) -> Self:
        return self.filter(due_at__lte=timezone.now())

    def first_of_each_source(self, count: int) -> "ProblemQuerySet":
        rank = Window(RowNumber(), partition_by="source", order_by=["path", "line"])
        return self.annotate(rank=rank).filter(rank__lte=count).order_by("source", "path", "line")

    def waiting(self) -> Self:
        return self.filter(Q(due_at=None) | Q(due_at__gt=timezone.now()))


class Problem(models.Model):
    """Something in a store that could not be read. It is deleted when its unit reads cleanly."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="problems", db_index=False)
    unit = models.TextField()
    path = models.TextField()
    line = models.IntegerField(null=True)
    cause = models.TextField()
    consequence = models.TextField()
    due_at = models.DateTimeField(null=True, default=timezone.now)  # Until then it may be a write in progress.

    objects = ProblemQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["source", "unit"])]

    def __str__(self) -> str:
        return self.message

    @property
    def message(self) -> str:
        place = f"{self.path} line {self.line}" if self.line else self.path or "The store's folder"
        return f"{place}: {self.cause}. {self.consequence}"


class RawFile(models.Model):
    """The archive's copy of a transcript file. Its bytes are not masked."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="+", db_index=False)
    unit = models.TextField()
    path = models.TextField()
    size = models.BigIntegerField()
    checksum = models.BigIntegerField()
    superseded = models.BooleanField(default=False)  # An older version, kept for the steps that only it holds.

    class Meta:
        indexes = [models.Index(fields=["source", "unit"])]

    def __str__(self) -> str:
        return self.path


class RawChunk(models.Model):
    file = models.ForeignKey(RawFile, models.CASCADE, related_name="chunks", db_index=False)
    offset = models.BigIntegerField()
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["file", "offset"], name="one_chunk_per_offset")]

    def __str__(self) -> str:
        return f"Bytes of file {self.file_id} from {self.offset}"


class Write(models.Model):
    """One change that Tracedesk made to a store, with the bytes needed to undo it. They are not masked."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="writes")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)
    action = models.CharField(max_length=64)
    target = models.TextField()
    changes = models.BinaryField()
    undone_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"{self.action} {self.target}"
