"""What the two sides say to each other: JSON, and under zstd on the way to the server.

A new field has a default, so that an older sender is understood. Raise `VERSION` with it, since an older server would
drop the field and never ask for that session again.
"""

from datetime import datetime
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from apps.lib.hashing import digest
from apps.projects.choices import Whereabouts
from apps.sessions.ids import MAX_NUMBER
from apps.stores import records

VERSION = 3
OLDEST_VERSION = 3  # That a server takes. Earlier ones shared a store whole.
MACHINE_HEADER = "Tracedesk-Machine"
VERSION_HEADER = "Tracedesk-Push"
MAX_INFLATED_BYTES = 128 * 1024 * 1024
MAX_ITEMS = 200  # Sessions or configs in one request.
MAX_PROBLEMS = 1_000
MAX_SOURCES = 5_000

Alias = Annotated[str, Meta(pattern=r"\A[0-9a-f]{32}\Z")]
Digest = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]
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


def remote_digest(remote: str) -> int:
    """Stand for one of the team's repositories, whose name a token that only pushes has no need of."""
    return digest(remote.lower().encode())


class Greeting(Struct):
    name: Name
    version: Name
    sources: Annotated[list[Alias], Meta(max_length=MAX_SOURCES)] = []  # Those in the overview that are its own.
    withdrawals: Number = 0  # How many it has made.


class Joining(Struct):
    secret: Name
    key: Alias
    greeting: Greeting


class Welcome(Struct):
    token: str
    person: str


class Overview(Struct):
    person: str
    sources: set[str]  # The aliases of those that this machine may have pushed.
    shared_whole: set[str]  # Those that last came from a version with no choice by project.
    repositories: set[int]
    elsewhere: set[int]  # The identities of the sessions that this person's other machines share.
    withdrawals: int  # The most that this machine has told of.


class Offer(Struct, omit_defaults=True):
    """A source, with the widest that any of it is shared. Only with `team` does it have a path, name or problems."""

    kind: Name
    visibility: Literal["team", "totals", "private"]
    path: Text = ""
    name: Name | None = None
    problems: Annotated[list[Problem], Meta(max_length=MAX_PROBLEMS)] = []

    @property
    def has_text(self) -> bool:
        return self.visibility == "team"


class Held(Struct, array_like=True):
    """A session on the server."""

    mark: str
    offered: str
    where: Whereabouts | None = None  # By this a machine can withdraw one that it has forgotten.
    is_narrowed: bool = False  # By a choice on the server, or for another copy of it.

    @property
    def is_withdrawn(self) -> bool:
        """One that was purged or has expired is private too, and keeps its mark."""
        return self.offered == "private" and not self.mark


class Holdings(Struct):
    """What the server has of a source, by alias."""

    purged: bool = False
    offered: str = "private"
    ceiling: str = "team"  # What its owner has narrowed it to on the server.
    sessions: dict[str, Held] = {}
    purged_sessions: set[str] = set()
    configs: dict[str, tuple[str, int]] = {}  # The mark and the last revision.

    @property
    def narrowed(self) -> int:
        return sum(each.is_narrowed for each in self.sessions.values())


class Withdrawal(Struct):
    """What a machine takes back, by alias."""

    totals: set[Alias] = set()
    private: set[Alias] = set()
    purged: set[Alias] = set()
    configs: set[Alias] = set()
    elsewhere: dict[Alias, Digest] = {}  # Private ones that it never pushed and another machine has, with identities.

    def __bool__(self) -> bool:
        return bool(self.totals or self.private or self.purged or self.configs or self.elsewhere)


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
    offered: Literal["team", "totals"] = "team"
    identity: Digest = 0  # See `apps.ingest.identities`.
    follows_last_push: bool = False  # The machine knows the state that the server has. See `server/keeping.py`.

    @property
    def has_text(self) -> bool:
        return self.offered == "team"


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
