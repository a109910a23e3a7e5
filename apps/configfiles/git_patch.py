"""Writing a draft's changes as a patch for `git apply`. It quotes no line with a secret, so some changes have none."""

import os
import posixpath
import re
import shlex
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import PurePath, PurePosixPath, PureWindowsPath
from typing import NamedTuple

from apps.configfiles.draft import Draft
from apps.configfiles.masked_files import MaskedFolders, Run, masked_sides, verbatim_runs
from apps.configfiles.patches import NO_NEWLINE, ended, move_target
from apps.configfiles.spans import lines_of
from apps.lib.aligning import Aligner
from apps.lib.decoding import editable_text
from apps.lib.secrets import MASK
from apps.lib.writing import Change

MAX_MOVED_FILES = 500
CONTEXT_LINES = 3


class NoPatch(Exception):
    """Says why a change cannot be given as a patch."""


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
    """Writes one patch. Git writes neither above its folder nor through a link, so it starts above all real files."""

    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.folders = draft.folders
        self.root: PurePath = PurePosixPath(draft.folders.root)
        if "\\" in str(draft.folders.root):
            self.root = PureWindowsPath(draft.folders.root)
        levels_up = 0
        for change in draft.changes:
            levels_up = max(levels_up, self.folders.real_path(change.path).split("/").count(".."))
        self.folder = (self.root, *self.root.parents)[min(levels_up, len(self.root.parents))]

    def patch(self) -> Patch:
        files = {change.path: change for change in self.draft.changes if change.form == "file"}
        commands = []
        for path, change in files.items():
            mode = self.folders.mode(path) or change.mode
            if mode and not mode & 0o004 and change.after is not None:  # Git makes each file readable by everyone.
                commands.append(f"chmod {mode:o} {shlex.quote(self._name(path))}")
        texts = []
        for change in self.draft.changes:
            if change.form == "link":
                raise NoPatch(f"{change.path} is a link to a shared copy.")
            if change.form == "move":
                for path in self._files_in(change.path):
                    texts.append(self._moved(path, change, files.pop(path, None)))
            elif change.form == "folder" and change.after is not None:
                commands.append(f"mkdir -p {shlex.quote(self._name(change.path))}")
        texts += map(self._changed, files.values())
        # Git would take a plain header for a part of its own kind of header above it.
        texts.sort(key=lambda text: text.startswith("diff"))
        notes = [f"# Then run: {command}\n" for command in commands]
        return Patch("".join(notes + texts), str(self.folder), tuple(commands))

    def _changed(self, change: Change) -> str:
        is_pushed_link = not self.folders.is_on_disk and self.folders.real_path(change.path) != change.path
        if change.after is None and is_pushed_link:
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
        old_side = _quoted(f"a/{old}")
        new_side = _quoted(f"b/{new}")
        text = f"diff --git {old_side} {new_side}\nrename from {_quoted(old)}\nrename to {_quoted(new)}\n"
        if not change:
            return text
        if self.folders.real_path(path) != self.folders.real_path(move.path) + inner:
            raise NoPatch(f"{path} is a link to a shared copy.")
        return f"{text}--- {old_side}\n+++ {new_side}\n{self._hunks(change)}"

    def _files_in(self, folder: str) -> list[str]:
        paths = list(islice(self.folders.everything_in(folder), MAX_MOVED_FILES + 1))
        has_repository = any(".git" in path.split("/") for path in paths)
        if not self.folders.is_on_disk or has_repository or len(paths) > MAX_MOVED_FILES:
            raise NoPatch(f"A patch cannot move the folder {folder} with all that is in it.")
        return paths

    def _hunks(self, change: Change) -> str:
        old = lines_of((change.before or b"").decode())
        new = lines_of((change.after or b"").decode())
        if not isinstance(self.folders, MaskedFolders):
            old_shown, new_shown = masked_sides(change, self.draft.configs)
            positions = {index: index for index in range(len(old) + 1)}
            old_lines = _OldLines(old, _verbatim(old_shown, change.before), positions)
            return _hunks(change.path, old_lines, new, _verbatim(new_shown, change.after))
        # Whatever a masked file holds in clear after an edit, the person who asks has typed.
        typed = {index for index, line in enumerate(new) if MASK not in line}
        runs = []
        if change.before is not None:
            runs = self.folders.files[change.path].runs
        return _hunks(change.path, _OldLines.of_masked(old, runs), new, typed)

    def _name(self, path: str) -> str:
        """Name the real file from the folder in which the patch is applied."""
        real_path = self.folders.real_path(path)
        name = posixpath.normpath(f"{self.root.relative_to(self.folder).as_posix()}/{real_path}")
        if name.startswith("../") or PureWindowsPath(real_path).anchor:
            raise NoPatch(f"{path} leads too far from the source's folder.")
        return name

    def _from_top(self, name: str) -> str:
        """Name a file from the top of the work tree, as git needs in its own kind of header."""
        for top in (self.folder, *self.folder.parents):
            if self.folders.exists(str(top / ".git")):
                return posixpath.normpath(f"{self.folder.relative_to(top).as_posix()}/{name}")
        return name


def _verbatim(shown: str, real: bytes | None) -> set[int]:
    """Find the real lines that masking leaves as they are."""
    indexes: set[int] = set()
    for _, first, length in verbatim_runs(shown, editable_text(real or b"")):
        indexes.update(range(first, first + length))
    return indexes


def _quoted(name: str) -> str:
    if re.fullmatch(r"[\w./@+-]+", name, re.ASCII):
        return name
    escaped = re.sub(rb'[^ -~]|["\\]', lambda byte: b"\\%03o" % ord(byte[0]), os.fsencode(name))
    return f'"{escaped.decode()}"'


@dataclass(frozen=True, slots=True)
class _OldLines:
    lines: list[str]
    quotable: set[int]  # The lines that a patch may hold.
    positions: dict[int, int]  # How many lines of the real file come before each, wherever that is known.

    @classmethod
    def of_masked(cls, lines: list[str], runs: list[Run]) -> "_OldLines":
        quotable: set[int] = set()
        positions = {0: 0}
        for (start, first, length), (next_start, next_first, _) in pairwise([(0, 0, 0), *runs]):
            quotable.update(range(start, start + min(length, len(lines))))
            known = length
            if next_start - start == next_first - first:  # Masked lines keep their places unless several became one.
                known = next_start - start
            for offset in range(min(known, len(lines)) + 1):
                positions[start + offset] = first + offset
            positions[next_start] = next_first
        return cls(lines, quotable, positions)


class _Block(NamedTuple):
    """The old lines from `start` to `end` become `new`."""

    start: int
    end: int
    new: list[str]


def _hunks(path: str, old: _OldLines, new: list[str], quotable_new: set[int]) -> str:
    blocks = []
    for tag, start, end, first, last in Aligner(old.lines, new, autojunk=False).get_opcodes():
        if tag == "equal":
            continue
        is_quotable = old.quotable.issuperset(range(start, end)) and quotable_new.issuperset(range(first, last))
        if not is_quotable or start not in old.positions:
            raise NoPatch(f"A patch would have to quote a line of {path} that holds a secret or is not shown.")
        blocks.append(_Block(start, end, new[first:last]))
    texts = []
    growth = 0
    for group in _groups(old, blocks):
        texts.append(_hunk(old, group, growth))
        growth += sum(len(block.new) - (block.end - block.start) for block in group)
    return "".join(texts)


def _groups(old: _OldLines, blocks: list[_Block]) -> list[list[_Block]]:
    """Group the blocks whose context would overlap, since they must share a hunk."""
    groups: list[list[_Block]] = []
    end = 0
    for block in blocks:
        between = range(end, block.start)
        if not groups or len(between) > 2 * CONTEXT_LINES or not old.quotable.issuperset(between):
            groups.append([])
        groups[-1].append(block)
        end = block.end
    return groups


def _hunk(old: _OldLines, blocks: list[_Block], growth: int) -> str:
    start = blocks[0].start
    while blocks[0].start - start < CONTEXT_LINES and start - 1 in old.quotable:
        start -= 1
    end = blocks[-1].end
    while end - blocks[-1].end < CONTEXT_LINES and end in old.quotable:
        end += 1
    lines = []
    done = start
    for block in blocks:
        lines += [f" {line}" for line in old.lines[done : block.start]]
        lines += [f"-{line}" for line in old.lines[block.start : block.end]]
        lines += [f"+{line}" for line in block.new]
        done = block.end
    lines += [f" {line}" for line in old.lines[done:end]]
    body = "".join(map(ended, lines))
    old_count = sum(not line.startswith("+") for line in lines)
    new_count = sum(not line.startswith("-") for line in lines)
    is_at_the_end = end == len(old.lines) and (old_count or not old.lines)
    if end == done and not is_at_the_end:
        # Git holds a hunk with no context below it to the end of the file. An empty line without an ending
        # counts as context, and stands for no text at all.
        body += NO_NEWLINE
        old_count += 1
        new_count += 1
    position = old.positions[start]
    return f"@@ -{_range(position, old_count)} +{_range(position + growth, new_count)} @@\n{body}"


def _range(position: int, count: int) -> str:
    return f"{position + 1 if count else position},{count}"
