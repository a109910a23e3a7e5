"""What a store's write operations return, and the checks on input that they share."""

import contextlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from apps.lib.errors import Forbidden, Invalid
from apps.lib.writing import Change, confine

MAX_NAME_BYTES = 255

T = TypeVar("T")


class Plan(NamedTuple, Generic[T]):
    changes: list[Change]
    result: T  # The operation's answer, true once the changes are made.
    emptied: tuple[str, ...] = ()  # Folders to pass to `remove_empty_folders` afterwards.


def remove_empty_folders(root: Path, folders: Iterable[str]) -> None:
    """Innermost first. One that still holds anything stays."""
    for folder in sorted(folders, reverse=True):
        with contextlib.suppress(OSError, Forbidden):
            confine(root, folder).rmdir()


def checked_text(field: str, value: Any, *, required: bool = False) -> str:
    if not isinstance(value, str):
        raise Invalid(field, "It must be text.")
    if required and not value:
        raise Invalid(field, "It must not be empty.")
    checked_json(field, value)
    return value


def checked_integer(field: str, value: Any, lowest: int, highest: int) -> int:
    if type(value) is not int or not lowest <= value <= highest:
        raise Invalid(field, f"It must be a whole number from {lowest:,} to {highest:,}.")
    return value


def checked_name(field: str, name: str) -> str:
    """One file or folder name, made from what was given in `field`."""
    if name in ("", ".", "..") or any(character in name for character in "/\\\0"):
        raise Invalid(field, f"{name!r} cannot be the name of a file or folder.")
    if len(name.encode()) > MAX_NAME_BYTES:
        raise Invalid(field, f"It is too long for a file name, which holds {MAX_NAME_BYTES} bytes.")
    return name


def checked_json(field: str, value: Any, indent: int | None = None) -> bytes:
    """UTF-8 with nothing escaped that need not be, and compact unless indented."""
    separators = (",", ": " if indent else ":")
    try:
        return json.dumps(value, ensure_ascii=False, allow_nan=False, indent=indent, separators=separators).encode()
    except UnicodeEncodeError:
        raise Invalid(field, "It holds half of a surrogate pair, which UTF-8 cannot store.") from None
    except (TypeError, ValueError, RecursionError):
        raise Invalid(field, "It holds a value that JSON cannot store.") from None
