"""The one way that bytes reach a store. Formats plan changes; `apply` carries them out."""

import contextlib
import errno
import os
import posixpath
import secrets
import stat
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from typing import Literal

from msgspec import Struct, structs

from apps.lib.disk import open_regular
from apps.lib.errors import Conflict, Forbidden, Refusal

Form = Literal["file", "folder", "link", "move"]


class Change(Struct, frozen=True):
    path: str  # Relative to the store.
    before: bytes | None  # What the plan was made from. None: the file must not exist.
    after: bytes | None  # None: delete it.
    mode: int | None = None  # For a new file; an existing one keeps its own.
    # A folder's bytes are empty, and it is deleted only if it is. A link's bytes are its target.
    # A move's are the old and the new name of the last part of `path`.
    form: Form = "file"
    outside: str = ""  # The real place out of the store that the plan found the path to lead to, and accepted.
    private: bool = False  # It holds more than the store's data, so no copy of it is kept.

    def reversed(self) -> "Change":
        return structs.replace(self, before=self.after, after=self.before)


def confine(root: Path, path: str, outside: str = "") -> Path:
    """Find the real file behind a path, so that writing through a link leaves the link in place."""
    target = Path(os.path.realpath(root / path)) if "\0" not in path else root
    if Path(os.path.realpath(root)) not in target.parents and str(target) != outside:
        raise Forbidden(f"{path!r} is outside the store, so it is not written.")
    return target


def current_bytes(root: Path, path: str, outside: str = "") -> bytes | None:
    """Read a file exactly as it is on disk. None if there is none."""
    try:
        with open_regular(confine(root, path, outside)) as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise Refusal(f"{path} cannot be read: {error.strerror}.") from None


def apply(root: Path, changes: Sequence[Change]) -> None:
    """Make the changes in order, each atomically, if no file differs from its plan. A failure undoes them."""
    for change in takewhile(lambda each: each.form != "move", changes):  # Later paths may not exist yet.
        if change.form == "file":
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
    if current_bytes(root, change.path, change.outside) != change.before:
        raise Conflict(f"{change.path} changed on disk in the meantime. Nothing was written.")


def _make(root: Path, change: Change) -> None:
    try:
        if change.form != "file":
            _arrange(root, change)
        elif change.after is None:
            _check(root, change)
            (root / change.path).unlink(missing_ok=True)
        elif change.after != change.before:
            _publish(root, change, change.after)
    except FileExistsError:
        raise Conflict(f"{change.path} was created by someone else in the meantime. Nothing was written.") from None
    except OSError as error:
        raise Refusal(f"{change.path} could not be written: {error.strerror}. Nothing was changed.") from None


def _arrange(root: Path, change: Change) -> None:
    """Move a name, or make or remove a folder or a link. None of these follows the name."""
    if change.form == "move":
        target = _place(root, change, os.fsdecode(change.after or b""))
        if os.path.lexists(target):
            raise FileExistsError
        _place(root, change, os.fsdecode(change.before or b"")).rename(target)
        return
    place = _place(root, change, posixpath.basename(change.path))
    if change.form == "folder" and change.after is None:
        with contextlib.suppress(OSError):
            place.rmdir()
    elif change.form == "folder":
        place.mkdir(parents=True, exist_ok=True)
    elif change.after is not None:
        place.symlink_to(os.fsdecode(change.after))
    elif os.fsencode(os.readlink(place)) == change.before:
        place.unlink()
    else:
        raise Conflict(f"{change.path} changed on disk in the meantime. Nothing was written.")


def _place(root: Path, change: Change, name: str) -> Path:
    """Find a name in the folder above the change's path, which must be in the store."""
    if not name or name == ".." or Path(name).name != name:
        raise Forbidden(f"{name!r} is outside the store, so it is not written.")
    folder = posixpath.dirname(change.path)
    return (confine(root, folder, change.outside) if folder else root) / name


def _publish(root: Path, change: Change, data: bytes) -> None:
    target = confine(root, change.path, change.outside)
    for folder in reversed([place for place in target.parents if not place.exists()]):
        folder.mkdir(exist_ok=True)
        _give_to_owner_of(folder.parent, folder)
    mode = change.mode if change.before is None else stat.S_IMODE(target.stat().st_mode)
    # Every supported agent passes over a hidden name that ends in .tmp.
    temporary = target.with_name(f".tracedesk-{secrets.token_hex(6)}.tmp")
    try:
        with open(temporary, "xb") as file:
            _give_to_owner_of(target.parent if change.before is None else target, temporary)
            if mode is not None:
                temporary.chmod(mode)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if change.before is None:
            _claim(temporary, target)
        else:
            _check(root, change)
            temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def _give_to_owner_of(model: Path, path: Path) -> None:
    """Copy the owner and group, so that Tracedesk run as another user does not take the agent's files from it."""
    status = model.stat()
    if hasattr(os, "chown"):
        with contextlib.suppress(OSError):
            os.chown(path, -1, status.st_gid)
            os.chown(path, status.st_uid, -1)


def _claim(temporary: Path, target: Path) -> None:
    """Give a new file its name. Unlike a plain rename, this fails if another writer took it."""
    try:
        os.link(temporary, target)
    except OSError as error:
        if error.errno not in (errno.EPERM, errno.ENOTSUP, errno.ENOSYS):
            raise
        target.touch(exist_ok=False)  # The file system has no hard links.
        temporary.replace(target)
