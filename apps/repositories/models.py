import hashlib
from pathlib import Path
from typing import Self

from django.conf import settings
from django.db import models
from django.db.models import Q

from apps.accounts.models import User
from apps.repositories.addresses import commit_page
from apps.sessions.following import Followed, OfStep
from apps.sessions.models import Session, Step
from apps.sources.models import Source


def with_hash(start: str) -> Q:
    """Select the rows whose `sha` begins so. It is a range as well, since only that can use an index."""
    return Q(sha__gte=start, sha__lt=f"{start}g", sha__startswith=start)


class ReadSession(Followed):
    """How far a session has been read for its commits, pull requests and written lines."""

    inherited_steps = models.IntegerField(default=0)  # When this changes, other steps count than before.

    def __str__(self) -> str:
        return f"Session {self.pk} at revision {self.revision}"


class PrintedCommit(OfStep):
    """A commit that a transcript shows being made."""

    sha = models.CharField(max_length=64, blank=True)  # As short as git printed it. Empty for a quiet commit.
    subject = models.TextField(blank=True)
    branch = models.TextField(blank=True)
    began_at = models.DateTimeField()  # The call's start and end, between which git noted the time.
    ended_at = models.DateTimeField()
    # It counts only once a repository has it: it was made in a temporary folder, its call failed or has no result,
    # or a subagent's report merely names it.
    needs_proof = models.BooleanField(default=False)
    is_rewrite = models.BooleanField(default=False)  # An amend, a rebase or a cherry-pick made it.
    # How many commits were taken back first: one by an amend, more by a reset. A reset alone has no hash or subject.
    undoes = models.IntegerField(default=0)

    class Meta:
        indexes = [models.Index(fields=["sha"]), models.Index(fields=["ended_at"])]

    def __str__(self) -> str:
        return self.sha or self.subject


class OpenedPull(OfStep):
    """A pull request or merge request that a transcript shows being opened."""

    url = models.TextField()
    remote = models.TextField()  # In lower case.
    number = models.IntegerField()
    title = models.TextField(blank=True)

    class Meta:
        indexes = [models.Index(fields=["remote", "number"])]

    def __str__(self) -> str:
        return self.url


class Written(OfStep):
    """The lines that a step added to a file or took from it, as hashes. Kept only while there is a repository."""

    name = models.BigIntegerField()  # See `lines.name_key`.
    path = models.TextField()
    at = models.DateTimeField()
    hashes = models.BinaryField()

    class Meta:
        indexes = [models.Index(fields=["name", "at"]), models.Index(fields=["at"])]

    def __str__(self) -> str:
        return self.path


class RepositoryQuerySet(models.QuerySet["Repository"]):
    def visible_to(self, user: User) -> Self:
        return self.filter(source__in=Source.objects.visible_to(user))


class Repository(models.Model):
    """A git repository. Its source has its name, its path or URL, its owner, its visibility and its problems."""

    source = models.OneToOneField(Source, models.CASCADE, primary_key=True, related_name="repository")
    is_mirror = models.BooleanField()  # It was added by URL.
    remote = models.TextField(blank=True)  # As `remote_of` spells it, in lower case. Empty unless it is on a host.
    fetched_at = models.DateTimeField(null=True)  # When a fetch was last tried.

    version = models.TextField(blank=True)  # Of the rules by which its commits were stored.
    tips = models.JSONField(default=list)  # Every commit that leads to one of these is stored.
    branches_digest = models.BigIntegerField(null=True)
    shallow_ends = models.JSONField(default=list)

    objects = RepositoryQuerySet.as_manager()

    def __str__(self) -> str:
        return self.source.name

    @property
    def folder(self) -> Path:
        """Where git reads it."""
        return mirror_of(self.source.path) if self.is_mirror else self.source.root


def mirror_of(url: str) -> Path:
    """Name a mirror by its URL, since after a restore an id may be another repository's."""
    return Path(settings.DATA_DIR, "mirrors", f"{hashlib.sha256(url.encode()).hexdigest()[:24]}.git")


class CommitQuerySet(models.QuerySet["Commit"]):
    def visible_to(self, user: User) -> Self:
        return self.filter(repository__in=Repository.objects.visible_to(user))


class Commit(models.Model):
    """Its message's body and its diff stay in git."""

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="commits", db_index=False)
    sha = models.CharField(max_length=64)
    subject = models.TextField(blank=True)
    author = models.TextField(blank=True)
    authored_at = models.DateTimeField()
    committed_at = models.DateTimeField()
    parents = models.IntegerField()
    identity = models.BigIntegerField()  # The same for the copies that an amend, a rebase or a cherry-pick makes.
    merges_pull = models.IntegerField(null=True)  # The number of the pull request that it merges or squashes.
    pull = models.IntegerField(null=True)  # That one, or the one in which it was merged.
    is_dropped = models.BooleanField(default=False)  # No branch leads to it any more.
    is_linked = models.BooleanField(default=False)  # Its links are up to date.
    file_names = models.JSONField(null=True)  # See `lines.name_key`. None until its diff has been needed.

    objects = CommitQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["sha", "repository"], name="one_commit_per_sha")]
        indexes = [
            models.Index(fields=["repository", "committed_at"]),
            models.Index(fields=["repository", "pull"]),
            models.Index(fields=["identity"]),
            models.Index(fields=["repository"], condition=Q(is_linked=False), name="commits_to_link"),
        ]

    def __str__(self) -> str:
        return self.sha

    def get_absolute_url(self) -> str:
        return commit_page(self.sha)


class Evidence(models.IntegerChoices):
    """What ties a session to a commit, from the weakest to the strongest."""

    PULL = 1
    FEW_LINES = 2
    REWRITE = 3
    LINES = 4
    MESSAGE = 5
    HASH = 6


class LinkQuerySet(models.QuerySet["Link"]):
    def visible_to(self, user: User) -> Self:
        """Keep the links whose commit and sessions this person may read."""
        sessions = Session.objects.visible_to(user)
        return self.in_repositories_of(user).filter(session__in=sessions, step_session__in=sessions)

    def in_repositories_of(self, user: User) -> Self:
        readable = Repository.objects.visible_to(user)
        return self.filter(commit__repository__in=readable, step__inherited=False, step__gone=False)

    def likeliest_first(self) -> Self:
        return self.order_by("-evidence", "-weight", "-step")


class Link(models.Model):
    """A session that is behind a commit. No link depends on another session, which a reader may not be able to see."""

    commit = models.ForeignKey(Commit, models.CASCADE, related_name="links")
    session = models.ForeignKey(Session, models.CASCADE, related_name="+")  # For a subagent's work, its top session.
    step_session = models.ForeignKey(Session, models.CASCADE, related_name="+")
    step = models.ForeignKey(Step, models.DO_NOTHING, db_constraint=False, db_index=False, related_name="+")
    printed = models.ForeignKey(PrintedCommit, models.CASCADE, null=True, related_name="links")
    evidence = models.IntegerField(choices=Evidence)
    lines = models.IntegerField()  # How many of the commit's distinctive lines the session wrote.
    of_lines = models.IntegerField()
    weight = models.FloatField()  # Orders the links that have the same evidence.

    objects = LinkQuerySet.as_manager()

    def __str__(self) -> str:
        return self.in_words

    @property
    def in_words(self) -> str:
        sentences = []
        if self.evidence in EVIDENCE_WORDS:
            sentences.append(EVIDENCE_WORDS[self.evidence])
        elif self.printed_id:
            sentences.append(EVIDENCE_WORDS[Evidence.REWRITE])
        if self.lines == self.of_lines > 0:
            sentences.append("Its edits have every distinctive line.")
        elif self.lines:
            only = "only " if self.evidence == Evidence.FEW_LINES else ""
            sentences.append(f"Its edits have {only}{self.lines:,} of the {self.of_lines:,} distinctive lines.")
        return " ".join(sentences)


EVIDENCE_WORDS: dict[int, str] = {
    Evidence.HASH: "The session printed this hash.",
    Evidence.MESSAGE: "The session made a commit with this message.",
    Evidence.REWRITE: "The session amended, rebased or cherry-picked this commit.",
    Evidence.PULL: "The session opened the pull request that this commit merges.",
}


class LinkedFile(OfStep):
    """A step that wrote lines of one file of a commit. Each line counts for one step of a session."""

    link = models.ForeignKey(Link, models.CASCADE, related_name="files")
    path = models.TextField()
    lines = models.IntegerField()

    def __str__(self) -> str:
        return self.path
