"""A draft's changes as a patch for `git apply`. It holds no secret of the files, so some changes have none."""

import os
import posixpath
import re
import shlex
from dataclasses import dataclass
from pathlib import Path, PurePath, PurePosixPath, PureWindowsPath

from apps.configfiles.draft import Draft
from apps.configfiles.hunks import NoPatch, OldLines, hunks
from apps.configfiles.masked_files import MaskedDraft, PushedDraft, masked_sides, verbatim_runs
from apps.configfiles.patches import move_target
from apps.configfiles.spans import lines_of
from apps.lib.secrets import MASK
from apps.lib.writing import Change

MAX_MOVED_FILES = 500


@dataclass(frozen=True, slots=True)
class Patch:
    text: str = ""
    folder: str = ""  # Where to apply it.
    commands: tuple[str, ...] = ()  # To run there afterwards, for what a patch cannot say.
    obstacle: str = ""  # Why there is no text.


def patch_of(draft: Draft) -> Patch:
    try:
        return _Writer(draft).patch()
    except NoPatch as obstacle:
        return Patch(obstacle=str(obstacle))


class _Writer:
    """Git writes neither above its folder nor through a link, so a patch starts above all the real files."""

    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.is_pushed = isinstance(draft, PushedDraft)
        self.masked_files = draft.masked_files if isinstance(draft, MaskedDraft | PushedDraft) else None
        self.root: PurePath = PureWindowsPath(draft.root) if "\\" in str(draft.root) else PurePosixPath(draft.root)
        levels_up = max((self._real_path(change.path).split("/").count("..") for change in draft.changes), default=0)
        self.folder = (self.root, *self.root.parents)[min(levels_up, len(self.root.parents))]

    def patch(self) -> Patch:
        files = {change.path: change for change in self.draft.changes if change.form == "file"}
        commands = [f"chmod {mode:o} {shlex.quote(name)}" for name, mode in self._private_files(files)]
        texts = []
        for change in self.draft.changes:
            if change.form == "link":
                raise NoPatch(f"{change.path} is a link to a shared copy.")
            if change.form == "move":
                texts += [self._moved(path, change, files.pop(path, None)) for path in self._files_in(change.path)]
            elif change.form == "folder" and change.after is not None:
                commands.append(f"mkdir -p {shlex.quote(self._name(change.path))}")
        texts += [self._changed(change) for change in files.values()]
        # Git would take a plain header for a part of its own kind of header above it.
        texts.sort(key=lambda text: text.startswith("diff"))
        notes = [f"# Then run: {command}\n" for command in commands]
        return Patch("".join(notes + texts), str(self.folder), tuple(commands))

    def _private_files(self, files: dict[str, Change]) -> list[tuple[str, int]]:
        """Git makes each file anew, and readable by everyone."""
        modes = []
        for path, change in files.items():
            known = (self.masked_files or {}).get(path)
            mode = known.mode if known else self.draft.folders.mode(path) or change.mode
            if mode and not mode & 0o004 and change.after is not None:
                modes.append((self._name(path), mode))
        return modes

    def _changed(self, change: Change) -> str:
        if change.after is None and self.is_pushed and self._real_path(change.path) != change.path:
            raise NoPatch(f"{change.path} is a link to a shared copy.")
        name = self._name(change.path)
        if not change.before and not change.after:
            action = "new" if change.before is None else "deleted"
            name = self._from_top(name)
            return f"diff --git {_quoted(f'a/{name}')} {_quoted(f'b/{name}')}\n{action} file mode 100644\n"
        old = "/dev/null" if change.before is None else _quoted(f"a/{name}")
        new = "/dev/null" if change.after is None else _quoted(f"b/{name}")
        return f"--- {old}\n+++ {new}\n{self._hunks(change)}"

    def _moved(self, path: str, move: Change, change: Change | None) -> str:
        inner = path.removeprefix(move.path)
        old = self._from_top(self._name(move.path) + inner)
        new = self._from_top(self._name(move_target(move)) + inner)
        sides = _quoted(f"a/{old}"), _quoted(f"b/{new}")
        text = f"diff --git {sides[0]} {sides[1]}\nrename from {_quoted(old)}\nrename to {_quoted(new)}\n"
        if change and self._real_path(path) != self._real_path(move.path) + inner:
            raise NoPatch(f"{path} is a link to a shared copy.")
        return f"{text}--- {sides[0]}\n+++ {sides[1]}\n{self._hunks(change)}" if change else text

    def _files_in(self, folder: str) -> list[str]:
        obstacle = NoPatch(f"A patch cannot move the folder {folder} with all that is in it.")
        if self.is_pushed:
            raise obstacle
        paths = []
        for parent, folders, files in os.walk(self.draft.root / folder):
            links = [name for name in folders if os.path.islink(os.path.join(parent, name))]
            inner = Path(parent).relative_to(self.draft.root / folder).as_posix()
            paths += [f"{folder}/{posixpath.normpath(f'{inner}/{name}')}" for name in sorted(files + links)]
            if ".git" in folders + files or len(paths) > MAX_MOVED_FILES:
                raise obstacle
        return paths

    def _hunks(self, change: Change) -> str:
        old = lines_of((change.before or b"").decode())
        new = lines_of((change.after or b"").decode())
        if self.masked_files is None:
            shown = masked_sides(change.path, change.before, change.after)
            quotable = [_verbatim(text, lines) for text, lines in zip(shown, (old, new), strict=True)]
            return hunks(change.path, OldLines.of_real(old, quotable[0]), new, quotable[1])
        # Whatever a masked file holds in clear after an edit, the person who asks has typed.
        typed = {index for index, line in enumerate(new) if MASK not in line}
        runs = self.masked_files[change.path].runs if change.before is not None else [(0, 0, 0)]
        return hunks(change.path, OldLines.of_masked(old, runs), new, typed)

    def _real_path(self, path: str) -> str:
        known = (self.masked_files or {}).get(path)
        return known.real_path if known else self.draft.folders.real_path(path)

    def _name(self, path: str) -> str:
        """The real file, from the folder in which the patch is applied."""
        name = posixpath.normpath(f"{self.root.relative_to(self.folder).as_posix()}/{self._real_path(path)}")
        if name.startswith("../") or PureWindowsPath(self._real_path(path)).anchor:
            raise NoPatch(f"{path} leads too far from the source's folder.")
        return name

    def _from_top(self, name: str) -> str:
        """Git reads the names in its own kind of header from the top of the work tree, and skips those elsewhere."""
        folder = Path(self.folder)
        for top in () if self.is_pushed else (folder, *folder.parents):
            if os.path.exists(top / ".git"):
                return posixpath.normpath(f"{folder.relative_to(top).as_posix()}/{name}")
        return name


def _verbatim(shown: str, real: list[str]) -> set[int]:
    """The real lines that masking leaves as they are."""
    unmarked = [line.removeprefix("\ufeff") for line in real[:1]] + real[1:]
    runs = verbatim_runs(lines_of(shown), unmarked)
    return {index for _, first, length in runs for index in range(first, first + length)}


def _quoted(name: str) -> str:
    if re.fullmatch(r"[\w./@+-]+", name, re.ASCII):
        return name
    escaped = (chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\{byte:03o}" for byte in os.fsencode(name))
    return f'"{"".join(escaped)}"'
