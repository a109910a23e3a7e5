"""A store's config files as they would be after some edits. Nothing here writes."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from apps.configfiles import jsonc, toml, yaml
from apps.configfiles.data import Fields, KeyPath, Unparsable
from apps.configfiles.folders import Folders
from apps.configfiles.syntax import Syntax, TableSyntax, assign
from apps.lib.decoding import editable_text, encode_like
from apps.lib.errors import TooLarge
from apps.lib.writing import Change, Form

if TYPE_CHECKING:
    from apps.configfiles.entries import Configs


def syntax_of(path: str) -> TableSyntax:
    return toml if path.endswith(".toml") else jsonc


def syntax_of_keys(path: str) -> Syntax:
    """Return the syntax of any file's keys, which in Markdown are its front matter."""
    return yaml if path.endswith(".md") else syntax_of(path)


class Draft:
    """Collects edits as `changes`. Each file is read once, so that a plan and its check rest on the same bytes."""

    def __init__(self, configs: "Configs", store: Path | Folders, own_stores: Sequence["Draft"] = ()) -> None:
        self.configs = configs
        self.own_stores = own_stores  # For a project: the agents' own stores, whose settings apply to it too.
        self.folders = store if isinstance(store, Folders) else Folders(store)
        self._before: dict[str, bytes | None] = {}
        self._changes: dict[str, Change] = {}
        self._parsed: dict[str, Fields] = {}

    @property
    def changes(self) -> list[Change]:
        """The changes, in the order in which they must reach the disk."""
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
            self._check_link(path)
            self._before[path] = self.folders.read(path, self.configs.max_bytes(path))
        return self._before[path]

    def has(self, path: str) -> bool:
        return self.content(path) is not None

    def text(self, path: str) -> str:
        """Return a file's text, which is empty if it is missing."""
        try:
            return editable_text(self.content(path) or b"")
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise Unparsable("not valid UTF-8", line, path) from None

    def data(self, path: str) -> Fields:
        """Return a TOML or JSON file's values, which are none if it is missing."""
        if path not in self._parsed:
            try:
                self._parsed[path] = syntax_of(path).parse(self.text(path))
            except Unparsable as error:
                raise Unparsable(error.cause, error.line, path) from None
        return self._parsed[path]

    def data_if_readable(self, path: str) -> Fields:
        try:
            return self.data(path)
        except Unparsable:
            return {}

    def user_stores(self, configs: "Configs") -> list["Draft"]:
        """List the stores whose settings apply here for the agent of these configs: this one, or a project's user's."""
        return [store for store in (self, *self.own_stores) if store.configs is configs]

    def write(self, path: str, text: str) -> None:
        self.write_bytes(path, encode_like(text, self.content(path) or b""))

    def write_bytes(self, path: str, after: bytes | None, mode: int | None = None) -> None:
        """Give a file these bytes, or delete it for None. `mode` is for a file that does not exist yet."""
        self.content(path)
        max_bytes = self.configs.max_bytes(path)
        if after and len(after) > max_bytes:
            raise TooLarge(f"{path} would be larger than {max_bytes >> 20} MB.")
        private = self.configs.is_private(path)
        if private:
            mode = 0o600
        self._changes[path] = Change(path, self._before[path], after, mode, "file", self.folders.outside(path), private)
        self._parsed.pop(path, None)
        self.folders.add(path)

    def assign(self, path: str, at: KeyPath, value: object) -> None:
        self.data(path)  # Names the file if it does not parse.
        self.write(path, assign(syntax_of(path), self.text(path), at, value))

    def arrange(self, form: Form, path: str, before: bytes | None, after: bytes | None) -> None:
        """Make, move or remove a folder or a link."""
        outside = self.folders.outside(path.rpartition("/")[0])
        self._changes[f"{path}/"] = Change(path, before, after, form=form, outside=outside)

    def make_folder(self, path: str) -> None:
        if self.folders.is_on_disk and not self.folders.exists(path):
            self.arrange("folder", path, None, b"")

    def _check_link(self, path: str) -> None:
        """Refuse a link out of the store unless it leads to a file of the same name, such as a shared skill's."""
        names = {Path(self.folders.outside(path) or path).name, Path(path).name}
        if len(names) > 1 and not names.issubset(self.configs.instruction_files()):
            raise Unparsable("it is a link out of the store to a file of another name", path=path)
