"""What the Changes tab shows of one file, within limits that keep the page quick."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from django.utils.safestring import SafeString

from apps.core.colouring_diffs import coloured_table
from apps.lib.composing.operations import Obstacle
from apps.lib.composing.runs import Run
from apps.sessions.edited_files import EditedFile
from apps.sessions.models import Session
from apps.sessions.net_diffs import Bodies, bodies_of, net_diffs
from apps.stores.calls import lines_changed


class Limits(NamedTuple):
    edits: int
    packed_bytes: int
    changed_lines: int
    lines: int  # This and the next are of what is shown.
    characters: int


AMONG_OTHERS = Limits(edits=200, packed_bytes=250_000, changed_lines=10_000, lines=200, characters=16_000)
ALONE = Limits(edits=500, packed_bytes=4_000_000, changed_lines=100_000, lines=4_000, characters=240_000)

_OBSTACLES = {
    Obstacle.CHANGED: "the file had changed in some other way",
    Obstacle.UNCLEAR: "the store does not say enough to combine this with the above",
    Obstacle.TOO_LARGE: "too large to combine with the above",
}


@dataclass(frozen=True)
class ShownRun:
    run: Run
    table: SafeString | None  # None: it has no lines to show.

    @property
    def label(self) -> str:
        first = self.run.first + 1
        return f"Edit {first}" if self.run.count == 1 else f"Edits {first}–{self.run.first + self.run.count}"

    @property
    def obstacle(self) -> str:
        return _OBSTACLES[self.run.obstacle] if self.run.obstacle else ""

    @property
    def note(self) -> str:
        """Say what the diff alone does not."""
        net = self.run.net
        if net is None:
            return "" if self.table else "The store does not hold what changed."
        if net.deleted:
            return "Created, then deleted." if net.created else "Deleted."
        if net.created:
            return "New file."
        if net.lacks_original:
            return "Written whole. The store does not say what it held before, if anything."
        if self.table:
            return ""
        return "The edits undo each other." if self.run.count > 1 and net.pieces else "No line changed."


@dataclass
class FileDiff:
    file: EditedFile
    runs: list[ShownRun] = field(default_factory=list)
    run_count: int = 0  # With those that are cut.
    added: int = 0
    removed: int = 0
    is_cut: bool = False

    @property
    def editors(self) -> list[tuple[Session, str, int]]:
        """Count the edits by the session that made them and the path that they named."""
        counts = Counter((edit.session, edit.path) for edit in self.file.edits)
        return [(session, path, count) for (session, path), count in counts.items()]


def file_diffs(files: Sequence[EditedFile], limits: Limits) -> list[FileDiff]:
    """Compose and draw each file's edits. A file with too many or too large ones is cut, and has no runs."""
    bodies = bodies_of(edit for file in files if not _is_too_large(file, limits) for edit in file.edits)
    return [_file_diff(file, bodies, limits) for file in files]


def _file_diff(file: EditedFile, bodies: Bodies, limits: Limits) -> FileDiff:
    shown = FileDiff(file)
    shown.is_cut = _is_too_large(file, limits)
    if shown.is_cut or not file.edits:
        return shown
    lines_left = limits.lines
    characters_left = limits.characters
    for run, diff in net_diffs(file.edits, bodies):
        added, removed = lines_changed(diff)
        shown.added += added
        shown.removed += removed
        shown.run_count += 1
        if shown.is_cut or min(lines_left, characters_left) <= 0:
            shown.is_cut = True
            continue
        kept = _opening(diff, lines_left, characters_left)
        shown.is_cut = kept != diff
        shown.runs.append(ShownRun(run, coloured_table(kept, file.path) if kept else None))
        lines_left -= kept.count("\n") + 1
        characters_left -= len(kept)
    return shown


def _is_too_large(file: EditedFile, limits: Limits) -> bool:
    if len(file.edits) > limits.edits or file.plus + file.minus > limits.changed_lines:
        return True
    return sum(edit.packed_size for edit in file.edits) > limits.packed_bytes


def _opening(diff: str, lines: int, characters: int) -> str:
    """Return the start of a diff, which ends inside a line only if that is its first."""
    head, _, body = diff.partition("\n")
    if len(body) > characters:
        body = body[:characters].rpartition("\n")[0] or body[:characters]
    return "\n".join([head, *body.split("\n")[:lines]]) if body else head
