"""What a store's write operations return."""

import contextlib
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import Generic, NamedTuple, TypeVar

from apps.lib.errors import Forbidden
from apps.lib.writing import Change, confine

T = TypeVar("T")


class Plan(NamedTuple, Generic[T]):
    changes: list[Change]
    result: T  # The operation's answer, true once the changes are made.

    @property
    def emptied(self) -> set[str]:
        """List the folders above the files that are deleted."""
        deleted = [PurePosixPath(change.path) for change in self.changes if change.after is None]
        return {str(folder) for path in deleted for folder in path.parents[:-1]}


def remove_empty_folders(root: Path, folders: Iterable[str]) -> None:
    """Remove those of the folders that are empty, innermost first."""
    for folder in sorted(folders, reverse=True):
        with contextlib.suppress(OSError, Forbidden):
            confine(root, folder).rmdir()
