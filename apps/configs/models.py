import json
import ntpath
import posixpath
from functools import cached_property
from typing import NamedTuple, Self

from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.urls import reverse

from apps.accounts.models import User
from apps.configfiles.data import Fields
from apps.configfiles.schema import ConfigKind, Dialect, Fault, Scope
from apps.lib.errors import NotFound
from apps.sources.models import Source, Visibility, Write
from apps.stores.registry import DIALECTS, PROJECT


class Section(NamedTuple):
    """What one kind of entry is called, and the names of its routes."""

    noun: str
    title: str
    route: str
    api_route: str
    admin_route: str


SECTIONS = {
    ConfigKind.AGENT: Section("agent", "Agents", "agents", "agents", "agents_agent"),
    ConfigKind.MCP_SERVER: Section("MCP server", "MCP servers", "mcp", "mcp_servers", "mcp_mcpserver"),
    ConfigKind.SKILL: Section("skill", "Skills", "skills", "skills", "skills_skill"),
    ConfigKind.INSTRUCTIONS: Section(
        "instruction file", "Instructions", "configs:instructions", "instructions", "configs_instructionfile"
    ),
    ConfigKind.SETTINGS: Section(
        "settings file", "Settings", "configs:settings", "daemon_settings", "configs_settingsfile"
    ),
}


def is_windows_path(path: str) -> bool:
    """Whether a path has a drive. A source may have been pushed from another system than this one."""
    return bool(ntpath.splitdrive(path)[0])


class EntryQuerySet(models.QuerySet["Entry"]):
    def visible_to(self, user: User) -> Self:
        """A file with one person's entries for a project needs the whole source."""
        shares_configs = Q(rest_visibility=Visibility.TEAM) | Q(kind=PROJECT)
        sources = Source.objects.visible_to(user).filter(Q(owner=user) | shares_configs)
        personal = Entry.objects.filter(scope=Scope.LOCAL, source=OuterRef("source"), path=OuterRef("path"))
        in_whole_source = Q(source__in=Source.objects.wholly_visible_to(user))
        return self.filter(in_whole_source | ~Exists(personal), source__in=sources)

    def present(self) -> Self:
        return self.filter(gone=False)


class Entry(models.Model):
    """An agent, skill, MCP server, instruction file or settings file, as last read. Its secrets are masked."""

    source = models.ForeignKey(Source, models.CASCADE, related_name="config_entries")
    kind = models.CharField(max_length=16)
    dialect_id = models.CharField(max_length=32)
    address = models.TextField()  # Its file, and its place in that file.
    native_id = models.TextField(blank=True)  # The agent's own id for it, if it has one.
    name = models.TextField()
    handle = models.TextField()  # What the agent loads it by: its name, or a skill's folder.
    path = models.TextField()
    place = models.TextField()
    scope = models.CharField(max_length=16)
    holder = models.TextField(blank=True)  # The project, agent or plugin that it belongs to.
    position = models.IntegerField(default=0)  # Within a scope, the lower shadows the higher.
    # As text, because PostgreSQL's JSON type would not keep the file's order of keys.
    fields_json = models.TextField()
    digest = models.CharField(max_length=64)  # Covers the secrets too.
    revision = models.IntegerField(default=0)
    changed_at = models.DateTimeField()
    gone = models.BooleanField(default=False)
    unreadable = models.TextField(blank=True)  # Why its file does not parse now.
    ignored = models.TextField(blank=True)  # Why its agent does not load it.
    # Of a pushed entry: the masked lines of its files, from which a patch is made.
    files_json = models.TextField(blank=True)

    objects = EntryQuerySet.as_manager()

    class Meta:
        verbose_name = "config"

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return self.url("entry")

    def url(self, page: str, *args: object) -> str:
        return reverse(f"{self.section.route}:{page}", args=[self.pk, *args])

    @property
    def dialect(self) -> Dialect:
        return DIALECTS[self.dialect_id]

    def revision_numbered(self, number: int) -> "Revision":
        if not 0 < number <= self.revision:
            raise NotFound(f"{self} has no revision {number}.")
        return self.revisions.select_related("author").get(number=number)

    @property
    def section(self) -> Section:
        return SECTIONS[ConfigKind(self.kind)]

    @property
    def noun(self) -> str:
        return self.section.noun

    @property
    def unit(self) -> str:
        """What its uses are counted in."""
        return "call" if self.kind in (ConfigKind.SKILL, ConfigKind.MCP_SERVER) else "session"

    @property
    def full_path(self) -> str:
        path = f"{self.source.path}/{self.path}"
        return ntpath.normpath(path) if is_windows_path(path) else posixpath.normpath(path)

    @property
    def why_fixed(self) -> str:
        return self.dialect.why_fixed(self.scope)

    @property
    def fields(self) -> Fields:
        fields: Fields = json.loads(self.fields_json)
        return fields

    @property
    def summary(self) -> str:
        """Its description, or what a server runs or connects to."""
        fields = self.fields
        locations = [key.name for key in self.dialect.keys(fields) if key.locates]
        for text in map(fields.get, ["description", *locations]):
            if text and isinstance(text, str):
                return text
        return ""

    @cached_property
    def faults(self) -> list[Fault]:
        return self.dialect.own_faults(self.scope, self.path, self.name, self.fields)


class InstructionFile(Entry):
    """Gives this kind of entry its own section in the Django admin."""

    class Meta:
        proxy = True


class SettingsFile(Entry):
    """Gives this kind of entry its own section in the Django admin."""

    class Meta:
        proxy = True


class Action(models.TextChoices):
    FOUND = "found", "First seen"
    CHANGED_ON_DISK = "changed-on-disk", "Changed on disk"
    REMOVED_ON_DISK = "removed-on-disk", "Removed on disk"
    NOT_READ = "not-read", "Not read by its agent"
    CREATE = "create", "Created"
    EDIT = "edit", "Edited"
    RENAME = "rename", "Renamed"
    DELETE = "delete", "Deleted"
    RESTORE = "restore", "Restored"


class Revision(models.Model):
    """One state of an entry. It was in force from `effective_at` until the next revision's."""

    entry = models.ForeignKey(Entry, models.CASCADE, related_name="revisions", db_index=False)
    number = models.IntegerField()
    action = models.CharField(max_length=16, choices=Action)
    name = models.TextField()
    fields_json = models.TextField()  # Masked. A removal holds the fields as they last were.
    effective_at = models.DateTimeField()  # For an outside edit, when its file was modified.
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    reason = models.TextField(blank=True)
    write = models.ForeignKey(Write, models.SET_NULL, null=True, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["entry", "number"], name="one_revision_per_number")]

    def __str__(self) -> str:
        return f"Revision {self.number} of {self.name}"

    def get_absolute_url(self) -> str:
        return f"{self.entry.url('history')}?to={self.number}"

    @property
    def fields(self) -> Fields:
        fields: Fields = json.loads(self.fields_json)
        return fields

    @property
    def is_removal(self) -> bool:
        return self.action in (Action.DELETE, Action.REMOVED_ON_DISK, Action.NOT_READ)


class RevisionCopy(models.Model):
    """The bytes of a local source's revision, which are not masked. `apps.configs.originals` alone reads them."""

    revision = models.OneToOneField(Revision, models.CASCADE, primary_key=True, related_name="copy")
    digest = models.CharField(max_length=64)
    data = models.BinaryField()

    def __str__(self) -> str:
        return f"Copy of revision {self.pk}"


class Scan(models.Model):
    """The stamps that a source's config files had when they were last read."""

    source = models.OneToOneField(Source, models.CASCADE, primary_key=True, related_name="+")
    digest = models.BigIntegerField()

    def __str__(self) -> str:
        return f"Scan of source {self.pk}"
