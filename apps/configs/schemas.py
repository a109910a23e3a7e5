from dataclasses import asdict
from datetime import datetime
from typing import Any, Literal

from ninja import Field, Schema

from apps.configfiles.schema import ConfigKind, Level, Scope
from apps.configs.listing import Row
from apps.configs.models import Action
from apps.configs.saving import MAX_REASON_LENGTH
from apps.core.limits import WITHOUT_NUL


class FaultOut(Schema):
    field: str
    message: str
    level: Level = Field(description="`error`: the agent refuses or skips the entry.")


class EntryOut(Schema):
    id: int
    source_id: int
    kind: ConfigKind
    name: str
    native_id: str | None = Field(description="The agent's own id for it, such as a ULID.")
    revision: int
    fields: dict[str, Any] = Field(
        description="The file's own keys, with secrets masked. The Markdown is an agent's `prompt`, else `body`."
    )
    path: str = Field(description="Relative to the source.")
    scope: Scope
    holder: str | None = Field(description="The project, agent or plugin that it belongs to.")
    shadowed_by: list[int]
    changed_at: datetime
    gone: bool
    unreadable: str | None = Field(description="Why its file does not parse now.")
    ignored: str | None = Field(description="Why its agent does not load it, such as that it is switched off.")
    faults: list[FaultOut]
    uses: int | None = Field(description="In the last 30 days: calls of a server or skill, else sessions.")
    failures: int | None
    never_used: bool
    reload: str = Field(description="What the agent needs before it sees a change.")

    @staticmethod
    def of(row: Row) -> dict[str, Any]:
        entry = row.entry
        described = asdict(row.figures)
        for name in ("id", "source_id", "kind", "name", "revision", "fields", "path", "scope", "changed_at", "gone"):
            described[name] = getattr(entry, name)
        for name in ("native_id", "holder", "unreadable", "ignored"):
            described[name] = getattr(entry, name) or None
        described["shadowed_by"] = [other.pk for other in row.shadowed_by]
        described["faults"] = row.faults
        described["reload"] = entry.dialect.advice
        return described


class RestoredOut(EntryOut):
    notes: list[str] = Field(description="What could not be brought back.")


class EntryFilter(Schema):
    source_id: int | None = None
    name: str | None = Field(None, pattern=WITHOUT_NUL)
    native_id: str | None = Field(None, pattern=WITHOUT_NUL, description="The agent's own id, such as a ULID.")
    gone: bool = Field(False, description="List those that are no longer on disk instead.")
    q: str | None = Field(None, description="Text in its name, path or fields, in any case.")
    flag: Literal["invalid", "failing", "unused"] | None = Field(None, description="`failing` is of the last 30 days.")


class Reasoned(Schema):
    reason: str = Field("", max_length=MAX_REASON_LENGTH, description="Kept with the revision.")


class EntryIn(Reasoned):
    source_id: int
    name: str = ""
    place: str = Field("", description="An id from /sources/{id}/config-places; needed if there are several.")
    fields: dict[str, Any] = {}


class AtRevision(Reasoned):
    revision: int = Field(description="The revision that you saw. 409 if the entry has changed since, on disk too.")


class EntryPatch(AtRevision):
    fields: dict[str, Any] = Field(
        {}, description="The changed keys, as a JSON Merge Patch: null removes a key, and `name` renames the entry."
    )


class RestoreIn(AtRevision):
    number: int = Field(description="The revision to bring back.")


class PreviewIn(EntryPatch):
    delete: bool = False
    restore: int | None = Field(None, description="The revision to bring back. `fields` then change that one.")


class FileDiffOut(Schema):
    path: str
    action: str
    hunks: str


class ReferenceOut(Schema):
    agent_id: int = Field(alias="agent.id")
    agent_name: str = Field(alias="agent.name")
    field: str
    outcome: str


class PreviewOut(Schema):
    files: list[FileDiffOut]
    patch: str = Field(alias="patch.text", description="For `git apply`. Empty if there can be none.")
    patch_folder: str = Field(alias="patch.folder", description="Where to apply it.")
    no_patch: str = Field(alias="patch.obstacle", description="Why there is no patch, such as a secret in its lines.")
    cautions: list[str]
    references: list[ReferenceOut]
    read_only: str = Field(description="Why you cannot write it; empty if you can.")


class RevisionOut(Schema):
    number: int
    action: Action
    name: str
    fields: dict[str, Any]
    effective_at: datetime = Field(description="For an outside edit, when its file was modified.")
    author: str | None = Field(None, alias="author.username")
    reason: str


class ComparisonOut(Schema):
    diff: str


class PlaceOut(Schema):
    id: str
    kind: ConfigKind = Field(alias="dialect.kind")
    agent: str = Field(alias="dialect.label")
    path: str
    scope: Scope
    holder: str
