"""All reading of a store's config files and folders. A subclass can take them from elsewhere than the disk."""

import os
import stat
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath, PureWindowsPath

from apps.configfiles.data import Unparsable
from apps.lib.disk import open_regular, stamp_of

MAX_FOLDERS = 2000  # In one search. Agents stop at about as many.


class Folders:
    """Reads a store, and notes the folders that it could not list, which must not be taken for empty."""

    is_on_disk = True

    def __init__(self, root: Path) -> None:
        self.root = root
        self.name = PureWindowsPath(root).name  # The path may have been pushed from any system.
        self.unreadable: dict[str, str] = {}  # With the cause.
        self._added: dict[str, dict[str, bool]] = defaultdict(dict)  # By folder: names, and whether each is a folder.

    def read(self, path: str, max_bytes: int) -> bytes | None:
        """Return a file's bytes, or None if there is no such file."""
        try:
            with open_regular(self.root / path) as file:
                if os.fstat(file.fileno()).st_size > max_bytes:
                    raise Unparsable(f"it is larger than {max_bytes >> 20} MB", path=path)
                return file.read()
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise Unparsable(f"it cannot be read ({error.strerror})", path=path) from None

    def add(self, path: str) -> None:
        """List this file from now on, although the disk may not have it."""
        file = PurePosixPath(path)
        for each in (file, *file.parents[:-1]):
            self._added[str(each.parent)][each.name] = each != file

    def children(self, folder: str, *, folders: bool, ending: str = "") -> Iterator[str]:
        """List a folder's subfolders or its files, without hidden and temporary ones."""
        for name, is_folder in sorted((self._list(folder) | self._added[folder]).items()):
            is_visible = name.isprintable() and not name.startswith(".") and ".tmp" not in name
            if is_visible and is_folder == folders and name.endswith(ending):
                yield f"{folder}/{name}"

    def below(self, top: str, depth: int, *, through_links: bool) -> list[str]:
        """List a folder and those up to `depth` levels below it, the nearest first."""
        found = [top]
        seen = {self.real_path(top)}
        for folder in found:
            level = folder.count("/") - top.count("/")
            if level >= depth or (level and len(found) >= MAX_FOLDERS):
                break
            for child in self.children(folder, folders=True):
                if self.link_target(child) is None:
                    found.append(child)
                elif through_links and self.real_path(child) not in seen:
                    seen.add(self.real_path(child))
                    found.append(child)
        return found

    def everything_in(self, folder: str) -> Iterator[str]:
        """List every file and link below a folder, hidden ones too."""
        for name, is_folder in sorted(self._list(folder).items()):
            path = f"{folder}/{name}"
            if is_folder and self.link_target(path) is None:
                yield from self.everything_in(path)
            else:
                yield path

    def is_empty(self) -> bool:
        """Whether the store's folder holds nothing. Raises OSError if it cannot be listed."""
        return not os.listdir(self.root)

    def exists(self, path: str) -> bool:
        return os.path.lexists(self.root / path)

    def link_target(self, path: str) -> bytes | None:
        if not os.path.islink(self.root / path):
            return None
        return os.fsencode(os.readlink(self.root / path))

    def full_path(self, path: str) -> str:
        """Return where a path leads once every link is followed."""
        return os.path.realpath(self.root / path)

    def real_path(self, path: str) -> str:
        """Return the `full_path` from the store's folder, if there is a way."""
        try:
            return Path(os.path.relpath(self.full_path(path), self.full_path(""))).as_posix()
        except ValueError:  # It is on another drive.
            return self.full_path(path)

    def outside(self, path: str) -> str:
        """Return the `full_path` if it is out of the store, else an empty text."""
        target = self.full_path(path)
        return "" if Path(target).is_relative_to(self.full_path("")) else target

    def mode(self, path: str) -> int | None:
        with suppress(OSError):
            return stat.S_IMODE(os.stat(self.root / path).st_mode)
        return None

    def modified_at(self, path: str) -> datetime | None:
        with suppress(OSError, ValueError, OverflowError):
            return datetime.fromtimestamp(os.stat(self.root / path).st_mtime, UTC)
        return None

    def stamp(self, path: str) -> str:
        """Return a text that changes when the file does; empty if there is no file."""
        try:
            return stamp_of(os.stat(f"{self.root}/{path}"))
        except (FileNotFoundError, NotADirectoryError):
            return ""
        except OSError as error:
            return str(error.errno)

    def _list(self, folder: str) -> dict[str, bool]:
        try:
            with os.scandir(f"{self.root}/{folder}") as scan:
                return {child.name: _is_folder(child) for child in scan}
        except (FileNotFoundError, NotADirectoryError):
            return {}
        except OSError as error:
            self.unreadable[folder] = f"the folder cannot be read ({error.strerror})"
            return {}


def _is_folder(child: os.DirEntry[str]) -> bool:
    try:
        return child.is_dir()
    except OSError:  # A link that leads to itself.
        return False
