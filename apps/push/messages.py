"""What the two sides say to each other: JSON, and under zstd on the way to the server.

A new field has a default, so that an older sender is understood. Raise `VERSION` with it, since an older server would
drop the field and never ask for that session again.
"""

from datetime import datetime
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from apps.sessions.ids import MAX_NUMBER
from apps.stores import records
from apps.stores.reading.values import LATEST_TIME_MS

VERSION = 2  # A server takes every version up to its own.
VERSION_HEADER = "Tracedesk-Push"
MAX_INFLATED_BYTES = 128 * 1024 * 1024
MAX_ITEMS = 200  # Sessions or configs in one request.
MAX_PROBLEMS = 1_000
MAX_STARTS = 500

Alias = Annotated[str, Meta(pattern=r"\A[0-9a-f]{32}\Z")]
Digest = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]
Time = Annotated[int, Meta(ge=0, le=LATEST_TIME_MS)]
Number = Annotated[int, Meta(ge=0, lt=2**31)]
Text = Annotated[str, Meta(max_length=65_536, pattern=r"\A[^\x00]*\Z")]
Name = Annotated[str, Meta(min_length=1, max_length=200, pattern=r"\A[^\x00-\x1f]*\Z")]
Moment = Annotated[datetime, Meta(tz=True)]


class Problem(Struct, frozen=True):
    unit: Text
    path: Text
    line: Number | None
    cause: Text
    consequence: Text


class Offer(Struct, omit_defaults=True):
    """A source as it now is on the sending machine. Only one that the team can read has a path, name or problems."""

    machine: Name
    kind: Name
    visibility: Literal["team", "totals", "private"]
    path: Text = ""
    name: Name | None = None
    problems: Annotated[list[Problem], Meta(max_length=MAX_PROBLEMS)] = []
    # With a first offer: the person's sources that this data folder did not push, and `began_at`s to know it by.
    strangers: Annotated[list[Alias], Meta(max_length=MAX_ITEMS)] = []
    starts: Annotated[list[Time], Meta(max_length=MAX_STARTS)] = []

    @property
    def has_text(self) -> bool:
        return self.visibility == "team"


class Known(Struct):
    """One of the sources that this person has pushed."""

    alias: str
    machine: str
    kind: str
    is_private: bool  # On the sending machine.


class Holdings(Struct):
    """What the server has of a source, by alias."""

    purged: bool = False
    visibility: str = ""
    sessions: dict[str, str] = {}  # Their marks.
    purged_sessions: set[str] = set()
    configs: dict[str, tuple[str, int]] = {}  # The mark and the last revision.


class Digests(Struct):
    """The parts of a session that the server has."""

    steps: set[int] = set()
    checkpoints: set[int] = set()


class Line(Struct, array_like=True):
    """A step or checkpoint in a session's outline."""

    digest: Digest
    gone: bool
    sent: bool  # It is the next of those in the record. Otherwise the server has it.


class Piece(Struct):
    """A session. The outlines list its steps and checkpoints in order, and the record has those the server lacks.

    A huge session comes as several pieces, each with a longer outline. Only the last has the mark.
    """

    alias: Alias
    mark: Alias | None
    record: records.Session
    steps: Annotated[list[Line], Meta(max_length=MAX_NUMBER)]
    checkpoints: Annotated[list[Line], Meta(max_length=MAX_NUMBER)]
    active_at: int
    archived: bool = False
    replaced: bool = False
    formerly: Annotated[list[Alias], Meta(max_length=8)] = []  # Aliases that it may have had as it began.
    began_at: Time | None = None  # Its start, or if its store keeps no times, when its file was modified.


class Pieces(Struct):
    items: Annotated[list[Piece], Meta(max_length=MAX_ITEMS)]


class Revision(Struct):
    number: Number
    action: str
    name: Text
    fields: dict[str, Any]
    effective_at: Moment
    authored: bool  # Someone made it through Tracedesk.
    reason: Text


class Config(Struct):
    """An entry with the revisions that the server lacks; `apps.configs.models.Entry` explains the fields."""

    alias: Alias
    mark: Alias
    dialect_id: Name
    address: Text
    native_id: Text
    name: Text
    handle: Text
    path: Text
    place: Text
    scope: str
    holder: Text
    position: Number
    gone: bool
    unreadable: Text
    fields: dict[str, Any]
    revisions: list[Revision]
    ignored: Text = ""
    files_json: Annotated[str, Meta(pattern=r"\A[^\x00]*\Z")] = ""


class Configs(Struct):
    items: Annotated[list[Config], Meta(max_length=MAX_ITEMS)]


CONFIG_COLUMNS = (
    *("dialect_id", "address", "native_id", "name", "handle", "path", "place", "scope", "holder"),
    *("position", "gone", "unreadable", "ignored", "files_json"),
)
