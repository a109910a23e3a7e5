"""A store's config files as they would be after some edits. Nothing here writes."""

import codecs
import os
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Literal

from apps.configfiles import jsonc, toml
from apps.configfiles.data import Fields, KeyPath, Unparsable
from apps.configfiles.folders import Folders, NoFolders
from apps.configfiles.syntax import TableSyntax, assign
from apps.lib.disk import open_regular
from apps.lib.errors import TooLarge
from apps.lib.writing import Change

if TYPE_CHECKING:
    from apps.configfiles.entries import Configs

CLAUDE_USER_FILE = ".claude.json"
MAX_BYTES = 2 * 1024 * 1024
MAX_USER_FILE_BYTES = 128 * 1024 * 1024
_INSTRUCTION_FILES = {"CLAUDE.md", "AGENTS.md", "GEMINI.md"}


def syntax_of(path: str) -> TableSyntax:
    return toml if path.endswith(".toml") else jsonc


def is_private(path: str) -> bool:
    """Whether a file holds an account's state beside its servers, which is never shown or kept."""
    return PurePosixPath(path).name == CLAUDE_USER_FILE


def decoded(data: bytes | None) -> str:
    return (data or b"").decode("utf-8-sig")


class Draft:
    """Each file is read once, so that a plan and its check against the disk rest on the same bytes."""

    def __init__(self, configs: "Configs", root: Path) -> None:
        self.configs = configs
        self.root = root
        self.folders = Folders(root)
        self._before: dict[str, bytes | None] = {}
        self._changes: dict[str, Change] = {}
        self._parsed: dict[str, Fields] = {}

    @property
    def changes(self) -> list[Change]:
        """In the order in which they must reach the disk."""
        changes = [change for change in self._changes.values() if change.before != change.after]
        return sorted(changes, key=lambda change: change.form == "move")

    def assume(self, path: str, data: bytes | None) -> None:
        """Take these for the file's bytes, whatever is on disk."""
        self._before[path] = data
        self.folders.add(path)

    def content(self, path: str) -> bytes | None:
        if path in self._changes:
            return self._changes[path].after
        if path not in self._before:
            self._before[path] = self._load(path)
        return self._before[path]

    def text(self, path: str) -> str | None:
        data = self.content(path)
        try:
            return None if data is None else decoded(data)
        except UnicodeDecodeError as error:
            raise Unparsable("not valid UTF-8", error.object.count(b"\n", 0, error.start) + 1, path) from None

    def data(self, path: str) -> Fields:
        """A TOML or JSON file's values; none if it is missing."""
        if path not in self._parsed:
            try:
                self._parsed[path] = syntax_of(path).parse(self.text(path) or "")
            except Unparsable as error:
                raise Unparsable(error.cause, error.line, path) from None
        return self._parsed[path]

    def data_if_readable(self, path: str) -> Fields:
        try:
            return self.data(path)
        except Unparsable:
            return {}

    def has_mark(self, path: str) -> bool:
        return (self.content(path) or b"").startswith(codecs.BOM_UTF8)

    def write(self, path: str, text: str | None) -> None:
        mark = codecs.BOM_UTF8 if self.has_mark(path) else b""
        self.write_bytes(path, None if text is None else mark + text.encode())

    def write_bytes(self, path: str, after: bytes | None, mode: int | None = None) -> None:
        """`mode` is for a file that does not exist yet."""
        self.content(path)
        if after and len(after) > _limit(path):
            raise TooLarge(f"{path} would be larger than {_limit(path) >> 20} MB.")
        private = is_private(path)
        mode = 0o600 if private else mode
        self._changes[path] = Change(path, self._before[path], after, mode, "file", self._outside(path), private)
        self._parsed.pop(path, None)
        self.folders.add(path)

    def assign(self, path: str, at: KeyPath, value: object) -> None:
        self.data(path)
        self.write(path, assign(syntax_of(path), self.text(path) or "", at, value))

    def arrange(
        self, form: Literal["folder", "link", "move"], path: str, before: bytes | None, after: bytes | None
    ) -> None:
        outside = self._outside(path.rpartition("/")[0])
        self._changes[f"{path}/"] = Change(path, before, after, form=form, outside=outside)

    def make_folder(self, path: str) -> None:
        if not self.folders.exists(path):
            self.arrange("folder", path, None, b"")

    def _outside(self, path: str) -> str:
        real = Path(os.path.realpath(self.root / path))
        return "" if real.is_relative_to(os.path.realpath(self.root)) else str(real)

    def _load(self, path: str) -> bytes | None:
        """A link out of the store is followed only to a file of the same name, such as a shared skill's."""
        names = {Path(self._outside(path) or path).name, Path(path).name}
        if len(names) > 1 and not names <= _INSTRUCTION_FILES:
            raise Unparsable("it is a link out of the store to a file of another name", path=path)
        try:
            with open_regular(self.root / path) as file:
                if os.fstat(file.fileno()).st_size > _limit(path):
                    raise Unparsable(f"it is larger than {_limit(path) >> 20} MB", path=path)
                return file.read()
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise Unparsable(f"it cannot be read ({error.strerror})", path=path) from None


class DraftOfCopies(Draft):
    """Has only the files that it is given, and never looks at the disk."""

    def __init__(self, configs: "Configs", root: Path, files: Mapping[str, bytes]) -> None:
        super().__init__(configs, root)
        self.folders = NoFolders(root)
        for path, data in files.items():
            self.assume(path, data)

    def make_folder(self, path: str) -> None:
        """It cannot tell which folders are missing."""

    def _outside(self, path: str) -> str:
        return ""

    def _load(self, path: str) -> bytes | None:
        return None


def _limit(path: str) -> int:
    return MAX_USER_FILE_BYTES if is_private(path) else MAX_BYTES
