"""What one edit can do to a file, and why it may not follow from the edits before it."""

from dataclasses import dataclass
from enum import Enum, auto


@dataclass(frozen=True, slots=True)
class Hunk:
    start: int  # From 0, in the file as the hunks before it left it.
    old: list[str]
    new: list[str]


@dataclass(frozen=True, slots=True)
class Replace:
    """Replaces text that occurs once in the file, or else every occurrence of it."""

    old: str
    new: str
    everywhere: bool = False


@dataclass(frozen=True, slots=True)
class Patch:
    """Replaces runs of whole lines, each at another place, which only their content tells."""

    hunks: list[Replace]


@dataclass(frozen=True, slots=True)
class Write:
    lines: list[str]
    creates: bool = False  # False: the file may have been there before.


@dataclass(frozen=True, slots=True)
class Delete:
    lines: list[str] | None = None  # What it held, where that is recorded.


Operation = Hunk | Replace | Patch | Write | Delete


class Obstacle(Enum):
    CHANGED = auto()  # The file is not as the earlier edits left it.
    UNCLEAR = auto()  # The record does not say how this edit lies to the earlier ones.
    TOO_LARGE = auto()


class DoesNotCompose(Exception):
    def __init__(self, obstacle: Obstacle) -> None:
        super().__init__(obstacle.name)
        self.obstacle = obstacle


def lines_of(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def text_of(lines: list[str]) -> str:
    return "\n".join([*lines, ""])
