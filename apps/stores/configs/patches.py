"""Planned changes as diffs to show and a patch to copy, without secrets."""

import contextlib
import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from apps.stores.aligning import unified_lines
from apps.stores.configs import front_matter, jsonc
from apps.stores.configs.data import Fields, KeyPath, Unparsable, dig, table
from apps.stores.configs.draft import Draft, decoded, is_private, syntax_of
from apps.stores.configs.masking import masked, masked_comments, with_new_masks
from apps.stores.configs.spans import lines_of, splice
from apps.stores.configs.syntax import assign
from apps.stores.secrets import MASK
from apps.stores.text import safe_text
from apps.stores.writing import Change


@dataclass(frozen=True, slots=True)
class FileDiff:
    path: str
    action: str  # Such as "changed" or "new folder".
    hunks: str = ""
    patch: str = ""  # For `patch -p1`, or a shell command as a comment where a patch cannot say it.

    @property
    def lines_changed(self) -> int:
        return max(self.hunks.count("\n+"), self.hunks.count("\n-"))


class MaskedDraft(Draft):
    """For someone who may not write: no edit of it, however made, can bring a secret to light."""

    def _load(self, path: str) -> bytes | None:
        data = super()._load(path)
        with contextlib.suppress(Unparsable, UnicodeDecodeError):  # Then reading it fails too.
            return data and _masked_values(path, decoded(data), "").encode()
        return data


def file_diffs(changes: Sequence[Change]) -> list[FileDiff]:
    return [_file_diff(change) if change.form == "file" else _arrangement(change) for change in changes]


def _file_diff(change: Change) -> FileDiff:
    path, before = change.path, decoded(change.before)
    old, new = _shown(path, before, ""), _shown(path, decoded(change.after), before)
    hunks = _hunks(old, new, 3)
    # Lines that are masked or left out would not match the real file.
    applicable = _hunks(old, new, 0) if MASK in hunks or is_private(path) else hunks
    sides = (("a", change.before), ("b", change.after))
    names = [os.devnull if data is None else f"{side}/{path}" for side, data in sides]
    action = "new" if change.before is None else "deleted" if change.after is None else "changed"
    return FileDiff(path, action, hunks.removesuffix("\n"), f"--- {names[0]}\n+++ {names[1]}\n{applicable}")


def _arrangement(change: Change) -> FileDiff:
    path = shlex.quote(change.path)
    if change.form == "move":
        target = str(PurePosixPath(change.path).with_name(decoded(change.after)))
        return FileDiff(change.path, f"moved to {target}", patch=f"# Then run: mv {path} {shlex.quote(target)}\n")
    if change.form == "link":
        return FileDiff(change.path, "link removed; the shared copy stays", patch=f"# Then run: rm {path}\n")
    if change.after is None:
        return FileDiff(change.path, "folder removed if nothing else is in it")
    return FileDiff(change.path, "new folder", patch=f"# Then run: mkdir -p {path}\n")


def _hunks(old: str, new: str, context: int) -> str:
    lines = (f"{line}\n" if line[0] == "@" else line for line in unified_lines(lines_of(old), lines_of(new), context))
    return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)


def _shown(path: str, text: str, before: str) -> str:
    shown = _masked_values(path, text, before)
    if is_private(path) and text.strip():
        shown = jsonc.only(shown, _server_tables(jsonc.parse(text)))
    return safe_text(shown) if path.endswith(".md") else masked_comments(shown)


def _masked_values(path: str, text: str, before: str) -> str:
    if Path(path).suffix == ".md":
        with contextlib.suppress(Unparsable):
            fields = front_matter.parse(text, "body")
            text = front_matter.edit(text, "body", masked(fields) | {"body": fields["body"]})
        return safe_text(text)
    syntax = syntax_of(path)
    data, old = syntax.parse(text), syntax.parse(before or text)
    for at in _server_tables(data) if is_private(path) else [()]:
        values = dig(data, at)
        # Each table is edited apart, so that the cost does not grow with the rest of the file.
        start, end = jsonc.span_of(text, at) if at else (0, len(text))
        shown = assign(syntax, text[start:end], (), with_new_masks(masked(values), values, dig(old, at)))
        text = splice(text, start, end, shown)
    return text


def _server_tables(data: Fields) -> list[KeyPath]:
    paths: list[KeyPath] = [
        ("mcpServers",),
        *(("projects", folder, "mcpServers") for folder in table(data, "projects")),
    ]
    return [path for path in paths if dig(data, path)]
