"""Listing the folders in which a store keeps its configs."""

import os
import stat
from collections import defaultdict
from pathlib import Path, PurePosixPath, PureWindowsPath

MAX_FOLDERS = 2000  # In one search. Codex stops at about as many.


class Folders:
    """Lists a store's folders, and notes those that it could not, which must not be taken for empty."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.unreadable: dict[str, str] = {}  # With the cause.
        self._added: dict[str, dict[str, bool]] = defaultdict(dict)  # By folder: names, and whether each is a folder.

    @property
    def name(self) -> str:
        """Of the store's own folder, which may have been pushed from any system."""
        return PureWindowsPath(self.root).name

    def add(self, path: str) -> None:
        """List this file from now on, although the disk may not have it."""
        file = PurePosixPath(path)
        for each in (file, *file.parents[:-1]):
            self._added[str(each.parent)][each.name] = each != file

    def children(self, folder: str, *, folders: bool) -> list[str]:
        listed = self._on_disk(folder) | self._added[folder]
        names = sorted(name for name, is_folder in listed.items() if is_folder == folders)
        return [f"{folder}/{name}" for name in names if name[0] != "." and ".tmp" not in name and name.isprintable()]

    def below(self, top: str, depth: int, *, through_links: bool) -> list[str]:
        """A folder and those up to `depth` levels below it, the nearest first."""
        found = [top]
        seen = {self.real_path(top)}
        for folder in found:
            level = folder.count("/") - top.count("/")
            if level >= depth or (level and len(found) >= MAX_FOLDERS):
                break
            for child in self.children(folder, folders=True):
                if self.link_target(child) is None:
                    found.append(child)
                elif through_links and (real := self.real_path(child)) not in seen:
                    seen.add(real)
                    found.append(child)
        return found

    def exists(self, path: str) -> bool:
        return os.path.lexists(self.root / path)

    def link_target(self, path: str) -> bytes | None:
        """None if it is not a link."""
        if not os.path.islink(self.root / path):
            return None
        return os.fsencode(os.readlink(self.root / path))

    def real_path(self, path: str) -> str:
        """Where a path leads once every link is followed, from the store's folder if there is a way."""
        real = os.path.realpath(self.root / path)
        try:
            return Path(os.path.relpath(real, os.path.realpath(self.root))).as_posix()
        except ValueError:  # It is on another drive.
            return real

    def mode(self, path: str) -> int | None:
        try:
            return stat.S_IMODE(os.stat(self.root / path).st_mode)
        except OSError:
            return None

    def _on_disk(self, folder: str) -> dict[str, bool]:
        try:
            with os.scandir(f"{self.root}/{folder}") as scan:
                return {child.name: _is_folder(child) for child in scan}
        except (FileNotFoundError, NotADirectoryError):
            return {}
        except OSError as error:
            self.unreadable[folder] = f"the folder cannot be read ({error.strerror})"
            return {}


class NoFolders(Folders):
    """For a store on another machine: it holds only the files that were added."""

    def exists(self, path: str) -> bool:
        file = PurePosixPath(path)
        return file.name in self._added[str(file.parent)]

    def link_target(self, path: str) -> bytes | None:
        return None

    def real_path(self, path: str) -> str:
        return path

    def mode(self, path: str) -> int | None:
        return None

    def _on_disk(self, folder: str) -> dict[str, bool]:
        return {}


def _is_folder(child: os.DirEntry[str]) -> bool:
    try:
        return child.is_dir()
    except OSError:  # A link that leads to itself.
        return False
