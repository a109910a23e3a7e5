import base64
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import cached_property
from typing import Any, Self

from django.db import models
from django.db.models import F, OuterRef, Q
from django.db.models.functions import Coalesce, Lower
from django.db.models.lookups import In
from django.urls import reverse

from apps.accounts.models import User
from apps.core.fields import RowIdField
from apps.core.times import from_ms
from apps.lib.paths import full_path, is_absolute, normal
from apps.lib.text import bounded
from apps.sessions.content import Content, RawSpan, decode_spans, unpacked_output
from apps.sessions.ids import MAX_NUMBER, NUMBER_BITS, id_range, number_of, session_id_of
from apps.sessions.worktrees import NO_BRANCH, Checkout, is_shelf, path_in
from apps.sources.models import Source, Visibility
from apps.stores.calls import Verb, mcp_parts, tool_names, verb_of
from apps.stores.records import PROMPT_KINDS, Kind, Status

PROMPTS = Q(kind__in=PROMPT_KINDS, housekeeping=False)
PROJECT_COLUMNS = ("remote", "checkout", "main_checkout", "root", "repository", "found_project", "project")
READABLE = (Visibility.TEAM,)
COUNTED = (Visibility.TEAM, Visibility.TOTALS)
NOBODY = "nobody"  # The visibility of a duplicate.
PICTURE_TYPES = frozenset({"image/png", "image/jpeg", "image/gif", "image/webp", "image/avif", "image/bmp"})


def indexed_title(given: str, native: str | None) -> str:
    """Return the titles that search finds a session by. One made from a prompt is found as that prompt."""
    return "\n".join(filter(None, [given, native]))


def calls_that(*verbs: Verb) -> Q:
    """Select the steps that are calls with one of these verbs."""
    names = [name for verb in verbs for name in tool_names(verb)]
    return Q(kind=Kind.CALL) & Q(In(Lower("name"), names))


# A query must spell it as the index does, or the database reads every call.
NAME_START = models.Func("name", template="lower(substr(%(expressions)s, 1, 4))", output_field=models.TextField())


def open_to_owner_or(visibilities: Sequence[str], own_sources: Iterable[object], prefix: str = "") -> Q:
    """Select the sessions that are shared so widely, and the reader's own. Their sources must be open too."""
    is_own = Q(**{f"{prefix}source__in": own_sources}) & ~Q(**{f"{prefix}visibility": NOBODY})
    return Q(**{f"{prefix}visibility__in": visibilities}) | is_own


class SessionQuerySet(models.QuerySet["Session"]):
    def visible_to(self, user: User) -> Self:
        """Sessions whose text, titles and paths this person may read."""
        is_open = open_to_owner_or(READABLE, Source.objects.filter(owner=user))
        return self.filter(is_open, source__in=Source.objects.visible_to(user))

    def counted_for(self, user: User) -> Self:
        """Sessions whose figures go into this person's totals."""
        is_open = open_to_owner_or(COUNTED, Source.objects.filter(owner=user))
        return self.filter(is_open, source__in=Source.objects.counted_for(user))

    def shared(self) -> Self:
        """Sessions that everyone may read."""
        return self.filter(source__visibility=Visibility.TEAM, visibility=Visibility.TEAM)

    def kept_back(self) -> Self:
        """Sessions whose text is here and is not for the team, even where their source is."""
        narrowed = Q(visibility__in=[Visibility.TOTALS, Visibility.PRIVATE])
        original_is_shared = Q(copy_of__visibility=Visibility.TEAM, copy_of__source__visibility=Visibility.TEAM)
        return self.filter(narrowed | (Q(visibility=NOBODY) & ~original_is_shared), offered=Visibility.TEAM)

    def copies_of(self, session: "Session") -> Self:
        """A session and all its copies in other sources."""
        return self.filter(Q(pk=session.original_id) | Q(copy_of=session.original_id))

    def beside(self, session: "Session") -> Self:
        """The other sessions of a session's source that are open to all who read that one."""
        open_to_them = [Visibility.TEAM, session.visibility]
        return self.filter(source=session.source_id, visibility__in=open_to_them).exclude(pk=session.pk)

    def top_level(self) -> Self:
        """Without the subagents that fold into a parent. One whose parent is missing stands for itself."""
        return self.filter(parent=None)

    def listed(self) -> Self:
        """Keep those that have a row in the list: no subagent that folds into its parent, and no stub."""
        return self.top_level().filter(is_stub=False)

    def with_sources(self) -> Self:
        """Fetch each source and its owner once, where a join would build them anew for every session."""
        return self.prefetch_related(models.Prefetch("source", Source.objects.select_related("owner")))


class Session(models.Model):
    """Figures are the session's own: without its subagents', inherited history or steps gone from the store."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="sessions", db_index=False)
    unit = models.TextField()
    native_id = models.TextField()
    path = models.TextField()
    archived = models.BooleanField(default=False)  # Its files are gone, and it lives on here.
    replaced = models.BooleanField(default=False)  # The store has given its id to another session.
    revision = models.IntegerField(default=0)  # Rises at every change.

    title = models.TextField()  # A person's, else the store's, else what was asked.
    given_title = models.TextField(blank=True)  # A person's.
    native_title = models.TextField(null=True)  # noqa: DJ001
    title_is_borrowed = models.BooleanField(default=False)  # The store keeps it in another session's file.
    parent = models.ForeignKey("self", models.SET_NULL, null=True, related_name="children", db_index=False)
    parent_native_id = models.TextField(null=True)  # noqa: DJ001
    launched_by = models.TextField(blank=True)
    is_subagent = models.BooleanField(default=False)
    is_stub = models.BooleanField(default=False)  # A subagent that did no work, such as a warm-up.
    agent = models.TextField(blank=True)
    cwd = models.TextField(blank=True)
    remote = models.TextField(blank=True)  # This and the next two are what the session itself, or its folder, showed.
    checkout = models.TextField(blank=True)  # The top folder of its working tree.
    main_checkout = models.TextField(blank=True)  # The same, or for a worktree the checkout that it belongs to.
    # The next four also draw on other sessions; `apps.projects` sets them.
    root = models.TextField(null=True)  # noqa: DJ001  # What its files' paths start from. None: not looked for yet.
    repository = models.TextField(blank=True)  # The remote that stands for its project, if one is known.
    found_project = models.TextField(blank=True)  # Its project's name, before any merge or rename.
    project = models.TextField(blank=True)
    branch = models.TextField(blank=True)
    folder = models.TextField(blank=True)
    facts = models.JSONField(default=dict)
    precedence = models.TextField(blank=True)
    shares_history = models.BooleanField(default=False)  # It is a fork or copy of another session, or has one.

    # `apps.projects.visibility` works this out, and the source's visibility limits it further.
    visibility = models.CharField(max_length=16, default=Visibility.TEAM)
    withheld = models.BooleanField(default=False)  # By its owner.
    offered = models.CharField(max_length=16, choices=Visibility, default=Visibility.TEAM)  # By the pushing machine.
    # `apps.ingest.copies` explains these three. An identity of None has not been worked out yet.
    identity = models.BigIntegerField(null=True, db_index=True)
    copy_of = models.ForeignKey("self", models.SET_NULL, null=True, related_name="copies", db_index=False)
    is_duplicate = models.BooleanField(default=False)

    recorded_start = models.DateTimeField(null=True)  # As the store states them, apart from its steps' times.
    recorded_end = models.DateTimeField(null=True)
    started_at = models.DateTimeField(null=True)
    ended_at = models.DateTimeField(null=True)
    active_at = models.DateTimeField()  # For ordering: ended_at, else when its file last changed.

    step_count = models.IntegerField(default=0)  # Of all steps, so also the last position.
    checkpoint_count = models.IntegerField(default=0)
    prompts = models.IntegerField(default=0)
    tool_calls = models.IntegerField(default=0)
    tool_errors = models.IntegerField(null=True)
    tool_denials = models.IntegerField(null=True)
    tool_ms = models.BigIntegerField(null=True)  # Parallel calls add up.
    active_ms = models.BigIntegerField(null=True)  # Model and tool time; parallel calls count once.
    waiting_ms = models.BigIntegerField(null=True)  # For a person: approval, a question or a plan.
    files_changed = models.IntegerField(default=0)
    lines_added = models.IntegerField(default=0)
    lines_removed = models.IntegerField(default=0)
    shape = models.TextField(blank=True)  # See `shape.py`.

    model_names = models.JSONField(default=list)
    requests = models.IntegerField(default=0)
    unpriced_requests = models.IntegerField(default=0)
    input_tokens = models.BigIntegerField(null=True)
    cache_read_tokens = models.BigIntegerField(null=True)
    cache_write_tokens = models.BigIntegerField(null=True)
    output_tokens = models.BigIntegerField(null=True)
    recorded_cost_microdollars = models.BigIntegerField(null=True)
    estimated_cost_microdollars = models.BigIntegerField(null=True)  # Only of requests with no recorded cost.

    subagent_count = models.IntegerField(default=0)  # This and the next two cover subagents at any depth.
    total_cost_microdollars = models.BigIntegerField(null=True)
    total_cost_is_estimate = models.BooleanField(default=False)

    repeated_failures = models.IntegerField(default=0)  # `apps.ingest.signals` explains this and the next four.
    recurring_error = models.IntegerField(default=0)  # The most calls that failed with one cause.
    many_failures = models.BooleanField(default=False)
    ended_in_error = models.BooleanField(default=False)
    interrupted = models.BooleanField(default=False)
    no_cache_reads = models.BooleanField(default=False)

    objects = SessionQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["source", "native_id"], condition=Q(replaced=False), name="one_session_per_native_id"
            )
        ]
        indexes = [
            models.Index(fields=["source", "unit"]),
            models.Index(fields=["source", "native_id"], name="sessions_by_native_id"),
            # These two answer the list's count and main menus without reading a row.
            models.Index(fields=["parent", "-active_at", "-id", "source", "is_stub", "visibility"]),
            models.Index(fields=["source", "project", "agent", "visibility"]),
            models.Index(fields=["visibility", "offered", "source"]),
            models.Index(fields=["copy_of"], condition=Q(copy_of__isnull=False), name="copies_by_original"),
            models.Index(fields=["source"], condition=Q(root=None), name="sessions_to_locate"),  # Every start asks.
            models.Index(
                fields=["source", "parent_native_id"],
                condition=Q(parent_native_id__isnull=False),
                name="sessions_by_native_parent",
            ),
        ]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("sessions:transcript", args=[self.pk])

    def file_path(self, path: str) -> str:
        """Return the path that a step names, from the top of the repository if it lies inside."""
        return self.relative_path(full_path(path, self.cwd))

    def relative_path(self, path: str) -> str:
        """Do the same for a full path in normal spelling. One that is relative already stays as it is."""
        return bounded(path_in(Checkout(self.root or normal(self.cwd), self.main_checkout), path))

    @property
    def original_id(self) -> int:
        return self.copy_of_id or self.pk

    @property
    def is_shared(self) -> bool:
        return self.visibility == Visibility.TEAM and self.source.visibility == Visibility.TEAM

    @property
    def has_text(self) -> bool:
        return self.offered == Visibility.TEAM

    @property
    def indexed_title(self) -> str:
        return indexed_title(self.given_title, self.native_title)

    def stray_path(self, path: str) -> str:
        """Return an edit's path in full if it is outside the session's checkout, or if the session has none."""
        has_branch = self.branch not in NO_BRANCH and not is_shelf(normal(self.cwd))
        if not is_absolute(path) and (self.checkout or self.remote or has_branch):
            return ""
        path = full_path(path, self.root or "")
        return bounded(path) if is_absolute(path) else ""

    @property
    def steps(self) -> "StepQuerySet":
        return Step.objects.filter(id__range=id_range(self.pk)).order_by("id")

    @property
    def tokens(self) -> dict[str, int] | None:
        if self.input_tokens is None:
            return None
        classes = ("input", "cache_read", "cache_write", "output")
        return {name: getattr(self, f"{name}_tokens") for name in classes}


class StepQuerySet(models.QuerySet["Step"]):
    def own(self) -> Self:
        """Keep the steps that count in their session's figures: not inherited, and still in the store."""
        return self.filter(inherited=False, gone=False)

    def asks(self) -> Self:
        """Keep what the agent was asked: prompts, tasks, and the commands that are not housekeeping."""
        return self.filter(PROMPTS)

    def with_session(self) -> models.QuerySet[Any]:
        """Add `session`, the id of each step's session, to filter by."""
        return self.annotate(session=F("id").bitrightshift(NUMBER_BITS))

    def in_outer_session(self, field: str, before: str = "") -> Self:
        """For a subquery, keep the steps of the session in an outer field, up to the step in another if given."""
        start = OuterRef(field) * (1 << NUMBER_BITS)
        if before:
            return self.filter(id__gt=start, id__lt=OuterRef(before))
        return self.filter(id__gt=start, id__lte=start + MAX_NUMBER)


class Step(models.Model):
    """The narrow part of a step; `apps.stores.records.Step` explains the fields. Reach these by `Session.steps`."""

    id = RowIdField(primary_key=True)
    key = models.TextField()
    digest = models.BigIntegerField()  # Of the record it was made from, so that an unchanged one is not rewritten.
    revision = models.IntegerField()  # The session's, when this row was last written.
    request_number = models.IntegerField(null=True)
    spans = models.BinaryField()
    gone = models.BooleanField(default=False)  # No longer in the store.
    inherited = models.BooleanField(default=False)  # Copied from another session, and counted there.
    kind = models.CharField(max_length=16)
    name = models.TextField(blank=True)
    summary = models.TextField(blank=True)  # One line: a call's target, a prompt's heading or a notice's start.
    command = models.TextField(blank=True)  # What a shell call ran, such as `go test`. See `apps.lib.shell`.
    cause = models.TextField(blank=True)  # The line of a failed call's output that says why, if one does.
    status = models.CharField(max_length=16, blank=True)
    at_ms = models.BigIntegerField(null=True)
    waiting_ms = models.BigIntegerField(null=True)
    duration_ms = models.BigIntegerField(null=True)
    derived = models.BooleanField(default=False)
    depth = models.SmallIntegerField(default=0)
    steer = models.BooleanField(default=False)
    correction = models.BooleanField(default=False)
    undone = models.BooleanField(default=False)
    housekeeping = models.BooleanField(default=False)  # A command that sets the model no task, such as /model.

    objects = StepQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["id"], condition=Q(gone=True), name="gone_steps"),  # Every append asks.
            # Finds a step's copies in forks.
            models.Index(fields=["at_ms", "inherited"], condition=Q(at_ms__isnull=False), name="steps_by_time"),
            # These two find the uses of skills. One led by `kind` would be chosen for a session's calls too.
            models.Index(NAME_START, condition=Q(kind="call") | Q(kind="context"), name="steps_by_name"),
            models.Index(fields=["kind"], condition=Q(kind="command"), name="command_steps"),
        ]

    def __str__(self) -> str:
        return self.key

    @property
    def session_id(self) -> int:
        return session_id_of(self.id)

    @property
    def position(self) -> int:
        return number_of(self.id)

    @property
    def at(self) -> datetime | None:
        return from_ms(self.at_ms)

    @property
    def tool_label(self) -> str:
        """Name a call's tool. Those that every agent has get one word each, whatever the agent calls them."""
        verb = verb_of(self.name)
        if verb is Verb.TODO:
            return "To-do"
        if verb in (Verb.SHELL, Verb.SUBAGENT, Verb.PLAN, Verb.QUESTION):
            return verb.capitalize()
        return " · ".join(filter(None, mcp_parts(self.name))) or "Call"

    @property
    def raw_spans(self) -> list[RawSpan]:
        return decode_spans(self.spans)


class Body(models.Model):
    """Apart from its step, to keep that table narrow. Defer `packed_output` unless it is shown: it can be huge."""

    step = models.OneToOneField(Step, models.DO_NOTHING, primary_key=True, db_constraint=False, db_column="id")
    packed_content = models.BinaryField()
    packed_output = models.BinaryField(null=True)

    def __str__(self) -> str:
        return f"Body of step {self.pk}"

    @cached_property
    def content(self) -> Content:
        return Content.unpacked(self.packed_content)

    @cached_property
    def output(self) -> str | None:
        return unpacked_output(self.packed_output)


class Image(models.Model):
    step = models.ForeignKey(Step, models.DO_NOTHING, db_constraint=False, related_name="images")
    number = models.IntegerField()
    media_type = models.CharField(max_length=32)
    data = models.BinaryField()

    def __str__(self) -> str:
        return f"Image {self.number} of step {self.step_id}"

    @property
    def is_picture(self) -> bool:
        """Whether it is safe to show. Its type is the store's word, and SVG can hold script."""
        return self.media_type in PICTURE_TYPES

    @property
    def data_url(self) -> str:
        return f"data:{self.media_type};base64,{base64.b64encode(self.data).decode()}"


class FileEditQuerySet(models.QuerySet["FileEdit"]):
    def made(self) -> Self:
        """The edits that count: the session's own, still in the store, and not known to have failed."""
        return self.filter(step__status__in=[Status.OK, Status.UNKNOWN], step__inherited=False, step__gone=False)

    def with_files(self) -> models.QuerySet[Any]:
        """Add `project` and `file_path`, which together name the file in whose history each edit is."""
        return self.annotate(
            project=Coalesce("other_project", "session__project"), file_path=Coalesce("other_path", "path")
        )


class FileEdit(models.Model):
    """A file that a call changed or tried to. The diff is in the step's content."""

    step = models.ForeignKey(Step, models.DO_NOTHING, db_constraint=False, related_name="file_edits")
    session = models.ForeignKey(Session, models.CASCADE, related_name="file_edits")
    path = models.TextField(db_index=True)  # From the top of the session's repository, if it lies inside.
    added = models.IntegerField()
    removed = models.IntegerField()
    stray_path = models.TextField(blank=True)  # The full path, if it may lie in another checkout than the session's.
    # Where it does, `apps.projects` sets these two, and the edit is in that file's history.
    other_project = models.TextField(null=True)  # noqa: DJ001
    other_path = models.TextField(null=True)  # noqa: DJ001

    objects = FileEditQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["session"], condition=~Q(stray_path=""), name="stray_edits"),
            models.Index(fields=["other_path"], condition=Q(other_path__isnull=False), name="edits_by_other_path"),
        ]

    def __str__(self) -> str:
        return self.path
