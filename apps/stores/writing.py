"""The one way that bytes reach a store. Formats plan changes; `apply` carries them out."""

import contextlib
import os
import secrets
import stat
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from apps.stores.errors import Conflict, Forbidden, Refusal
from apps.stores.files import open_regular


class Change(Struct, frozen=True):
    path: str  # Relative to the store.
    before: bytes | None  # What the plan was made from. None: the file must not exist.
    after: bytes | None  # None: delete it.
    mode: int | None = None  # For a new file; an existing one keeps its own.

    def reversed(self) -> "Change":
        return Change(self.path, self.after, self.before, self.mode)


def confine(root: Path, path: str) -> Path:
    """The real file behind a path, so that writing through a link leaves the link in place."""
    target = Path(os.path.realpath(root / path)) if "\0" not in path else root
    if Path(os.path.realpath(root)) not in target.parents:
        raise Forbidden(f"{path!r} is outside the store, so it is not written.")
    return target


def current_bytes(root: Path, path: str) -> bytes | None:
    """A file exactly as it is on disk, or None if there is none."""
    try:
        with open_regular(confine(root, path)) as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise Refusal(f"{path} cannot be read: {error.strerror}.") from None


def apply(root: Path, changes: Sequence[Change]) -> None:
    """Make the changes in order, each atomically, if no file differs from its plan. A failure undoes them."""
    for change in changes:
        _check(root, change)
    done: list[Change] = []
    try:
        for change in changes:
            _make(root, change)
            done.append(change)
    except Refusal:
        for change in reversed(done):
            with contextlib.suppress(Refusal):
                _make(root, change.reversed())
        raise


def _check(root: Path, change: Change) -> None:
    if current_bytes(root, change.path) != change.before:
        raise Conflict(f"{change.path} changed on disk in the meantime. Nothing was written.")


def _make(root: Path, change: Change) -> None:
    try:
        if change.after is None:
            _check(root, change)
            (root / change.path).unlink(missing_ok=True)
        elif change.after != change.before:
            _publish(root, change, change.after)
    except FileExistsError:
        raise Conflict(f"{change.path} was created by someone else in the meantime. Nothing was written.") from None
    except OSError as error:
        raise Refusal(f"{change.path} could not be written: {error.strerror}. Nothing was changed.") from None


def _publish(root: Path, change: Change, data: bytes) -> None:
    target = confine(root, change.path)
    target.parent.mkdir(parents=True, exist_ok=True)
    mode = change.mode if change.before is None else stat.S_IMODE(target.stat().st_mode)
    # Every supported agent passes over a hidden name that ends in .tmp.
    temporary = target.with_name(f".tracedesk-{secrets.token_hex(6)}.tmp")
    try:
        with open(temporary, "xb") as file:
            if mode is not None:
                temporary.chmod(mode)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if change.before is None:
            os.link(temporary, target)  # Unlike a rename, this fails if another writer took the name.
        else:
            _check(root, change)
            temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)
