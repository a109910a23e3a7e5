"""What a store's write operations return."""

import contextlib
from collections.abc import Iterable
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from apps.lib.errors import Forbidden
from apps.lib.writing import Change, confine

T = TypeVar("T")


class Plan(NamedTuple, Generic[T]):
    changes: list[Change]
    result: T  # The operation's answer, true once the changes are made.
    emptied: tuple[str, ...] = ()  # Folders to pass to `remove_empty_folders` afterwards.


def remove_empty_folders(root: Path, folders: Iterable[str]) -> None:
    """Remove those of the folders that are empty, innermost first."""
    for folder in sorted(folders, reverse=True):
        with contextlib.suppress(OSError, Forbidden):
            confine(root, folder).rmdir()
