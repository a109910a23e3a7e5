"""Showing planned changes as diffs, without secrets."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from apps.configfiles.entries import NO_CONFIGS, Configs
from apps.configfiles.masked_files import masked_sides
from apps.configfiles.spans import lines_of
from apps.lib.aligning import unified_lines
from apps.lib.writing import Change

NO_NEWLINE = "\n\\ No newline at end of file\n"

_MADE = {"file": "new", "folder": "new folder", "link": "linked to the shared copy again"}
_REMOVED = {
    "file": "deleted",
    "folder": "folder removed if nothing else is in it",
    "link": "link removed; the shared copy stays",
}


@dataclass(frozen=True, slots=True)
class FileDiff:
    path: str
    action: str  # Such as "changed" or "new folder".
    hunks: str = ""

    @property
    def lines_changed(self) -> int:
        return max(self.hunks.count("\n+"), self.hunks.count("\n-"))

    @property
    def changed_lines(self) -> list[str]:
        """The added and removed lines, which unlike the hunks stay the same when another part of the file changes."""
        return [line for line in self.hunks.split("\n") if line.startswith(("+", "-"))]


def file_diffs(changes: Sequence[Change], configs: Configs = NO_CONFIGS) -> list[FileDiff]:
    """Describe each change. Of a private file only the tables that `configs` calls public are shown."""
    return [FileDiff(change.path, _action(change), _hunks(change, configs)) for change in changes]


def move_target(change: Change) -> str:
    return str(PurePosixPath(change.path).with_name((change.after or b"").decode()))


def ended(line: str) -> str:
    """End a line of a diff, with the note that a file's last line needs if it has no ending."""
    return line if line.endswith("\n") else line + NO_NEWLINE


def _hunks(change: Change, configs: Configs) -> str:
    if change.form != "file":
        return ""
    old, new = masked_sides(change, configs)
    lines = []
    for line in unified_lines(lines_of(old), lines_of(new)):
        lines.append(f"{line}\n" if line.startswith("@") else ended(line))
    return "".join(lines).removesuffix("\n")


def _action(change: Change) -> str:
    if change.form == "move":
        return f"moved to {move_target(change)}"
    if change.before is None:
        return _MADE[change.form]
    if change.after is None:
        return _REMOVED[change.form]
    return "changed"
