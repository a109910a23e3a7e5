"""Planned changes as diffs to show, without secrets."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from apps.configfiles.draft import decoded
from apps.configfiles.masked_files import masked_sides
from apps.configfiles.spans import lines_of
from apps.lib.aligning import unified_lines
from apps.lib.writing import Change

NO_NEWLINE = "\n\\ No newline at end of file\n"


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
        """Unlike the hunks, these stay the same when another part of the file changes."""
        return [line for line in self.hunks.split("\n") if line.startswith(("+", "-"))]


def file_diffs(changes: Sequence[Change]) -> list[FileDiff]:
    return [_file_diff(change) if change.form == "file" else _arrangement(change) for change in changes]


def move_target(change: Change) -> str:
    return str(PurePosixPath(change.path).with_name(decoded(change.after)))


def ended(line: str) -> str:
    """A line of a diff, with the note that a file's last line needs if it has no ending."""
    return line if line.endswith("\n") else line + NO_NEWLINE


def _file_diff(change: Change) -> FileDiff:
    old, new = masked_sides(change.path, change.before, change.after)
    lines = unified_lines(lines_of(old), lines_of(new))
    hunks = "".join(f"{line}\n" if line.startswith("@") else ended(line) for line in lines)
    action = "changed"
    if change.before is None:
        action = "new"
    elif change.after is None:
        action = "deleted"
    return FileDiff(change.path, action, hunks.removesuffix("\n"))


def _arrangement(change: Change) -> FileDiff:
    if change.form == "move":
        return FileDiff(change.path, f"moved to {move_target(change)}")
    if change.form == "link" and change.after is None:
        return FileDiff(change.path, "link removed; the shared copy stays")
    if change.form == "link":
        return FileDiff(change.path, "linked to the shared copy again")
    if change.after is None:
        return FileDiff(change.path, "folder removed if nothing else is in it")
    return FileDiff(change.path, "new folder")
