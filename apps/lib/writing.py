"""The one way that bytes reach a store. Formats plan changes; `apply` carries them out."""

import contextlib
import errno
import os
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
    """The real file behind a path, so that writing through a link leaves the link in place."""
    target = Path(os.path.realpath(root / path)) if "\0" not in path else root
    if Path(os.path.realpath(root)) not in target.parents and str(target) != outside:
        raise Forbidden(f"{path!r} is outside the store, so it is not written.")
    return target


def current_bytes(root: Path, path: str, outside: str = "") -> bytes | None:
    """A file exactly as it is on disk, or None if there is none."""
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
    """These act on the name itself and never follow it, so it is the folder above that must be in the store."""
    folder, _, name = change.path.rpartition("/")
    parent = confine(root, folder, change.outside) if folder else root
    before, after = (None if side is None else os.fsdecode(side) for side in (change.before, change.after))
    for part in (before, after) if change.form == "move" else (name,):
        if not part or part == ".." or Path(part).name != part:
            raise Forbidden(f"{part!r} is outside the store, so it is not written.")
    if change.form == "move":
        if os.path.lexists(parent / str(after)):
            raise FileExistsError
        (parent / str(before)).rename(parent / str(after))
    elif change.form == "folder" and after is None:
        with contextlib.suppress(OSError):
            (parent / name).rmdir()
    elif change.form == "folder":
        (parent / name).mkdir(parents=True, exist_ok=True)
    elif after is not None:
        (parent / name).symlink_to(after)
    elif os.readlink(parent / name) == before:
        (parent / name).unlink()
    else:
        raise Conflict(f"{change.path} changed on disk in the meantime. Nothing was written.")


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
    """Run as root or as another member of the group, Tracedesk would otherwise take the agent's files from it."""
    status = model.stat()
    if hasattr(os, "chown"):
        with contextlib.suppress(OSError):
            os.chown(path, -1, status.st_gid)
            os.chown(path, status.st_uid, -1)


def _claim(temporary: Path, target: Path) -> None:
    """Unlike a plain rename, this fails if another writer took the name."""
    try:
        os.link(temporary, target)
    except OSError as error:
        if error.errno not in (errno.EPERM, errno.ENOTSUP, errno.ENOSYS):
            raise
        target.touch(exist_ok=False)  # The file system has no hard links.
        temporary.replace(target)
