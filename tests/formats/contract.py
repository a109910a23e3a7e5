"""What the shared suites need from each format's `writer.py`: a list called `WRITERS`, of one `Writer` a layout."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import Enum, auto
from functools import cached_property

START_MS = 1_788_253_200_000

# Every turn has this call and this reply, word for word, so keys made from content need their occurrence numbers.
ARGUMENTS = {"command": "make test"}
REPLY = "The tests pass, and the order is in the ledger now."


@dataclass(frozen=True)
class Turn:
    """A prompt, a shell call with `ARGUMENTS` and its output, and `REPLY`."""

    id: str  # Unique in the store. Add a suffix for each record that needs an id.
    number: int  # From 0.
    prompt: str
    output: str
    tokens: int  # The turn's output tokens.
    ms: int  # The time of all its records, since 1970.

    @property
    def iso(self):
        return iso(self.ms)


@dataclass(frozen=True)
class Talk:
    """A session to write, in no format yet. It starts at `START_MS`."""

    id: str
    prompts: list[str]
    title: str = ""
    parent: str = ""  # The id of the session that launched it.
    tokens: int = 9  # In each turn.

    @cached_property
    def turns(self):
        """A turn keeps its id for as long as its prompt keeps its first word."""
        return [
            Turn(
                id=f"{self.id}-{number:05}-{prompt.split()[0]}",
                number=number,
                prompt=prompt,
                output=f"{number} passed in 0.{number}s\n" * 4,
                tokens=self.tokens,
                ms=START_MS + number * 10_000,
            )
            for number, prompt in enumerate(self.prompts)
        ]


@dataclass(frozen=True)
class Rows:
    """A session's part of an SQLite database, which a writer gives in place of a file's text."""

    schema: str  # Statements that can be run again: CREATE TABLE IF NOT EXISTS.
    rows: list[tuple]  # A table's name, then its columns. The first column is the primary key.


class Shape(Enum):
    """Where a prompt is kept. It tells the suites how to damage one."""

    LINES = auto()  # In the session's JSON Lines file.
    DOCUMENT = auto()  # In the session's one document.
    FILE_PER_STEP = auto()  # In a file of its own.
    OTHER = auto()  # In a database, or in several files at once. No test damages it by hand.


@dataclass(frozen=True)
class Writer:
    """Writes a format as its agent does, and says what that layout can hold."""

    files: Callable[[Talk], dict[str, str | Rows]]  # All of a session's files, by their paths in the store.
    shape: Shape
    layout: str = ""  # A name, for each but the format's first writer.

    has_times: bool = False
    has_titles: bool = False
    has_tokens: bool = False
    named_by_events: bool = False  # `Format.lists` accepts its paths.
    refuses_linked_folders: bool = False  # The folder of a session's files is not read if it links out of the store.
    keeps_deleted_files: bool = False  # The agent prunes old files itself, so their steps still count.
    tokens_are_final: bool = False  # The agent never corrects a count that it has written.
    read_as_rows: bool = False  # A problem names a record, and not the file and line that it came from.
    child_id: str = ""  # An id that a subagent of the session "a" can have.
    move: tuple[str, str] | None = None  # A path of the session "a", and another that it can be renamed to.
    configs: Mapping[str, str] = field(default_factory=dict)  # Sound config files, by path.

    kind: str = ""  # Filled in from the folder.

    def __str__(self):
        return f"{self.kind}-{self.layout}" if self.layout else self.kind


def iso(ms=START_MS):
    return datetime.fromtimestamp(ms / 1000, UTC).isoformat()


def json_lines(*records):
    """Each record as a line of JSON. One record alone is also a JSON document."""
    return "".join(json.dumps(record, separators=(",", ":"), ensure_ascii=False) + "\n" for record in records)
