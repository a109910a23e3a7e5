"""Unified diffs as rows to show, with the changed words marked."""

import re
from dataclasses import dataclass
from itertools import groupby, pairwise

from apps.lib.aligning import Aligner, unified_lines

MAX_MARKED_WORDS = 400  # Marking is quadratic in a line's words.
MIN_SIMILARITY = 0.4  # Below it, two lines are different lines and not an edit of one.

_HUNK = re.compile(r"@@ -(\d{1,18})(?:,\d+)? \+(\d{1,18})")
_HUNK_LINE = re.compile(r"^@@.*", re.MULTILINE)
_WORD = re.compile(r"\w+|\s+|.")
_KINDS = {"+": "added", "-": "removed"}


@dataclass(slots=True)
class DiffRow:
    kind: str  # added, removed, same, or gap between hunks.
    number: int | None  # In the old file for a removed line, else in the new one.
    parts: list[tuple[str, bool]]  # Text, and whether it changed.


def unified_diff(before: str, after: str) -> str:
    """Hunks with line numbers and without file headers."""
    old, new = (text.removesuffix("\n").split("\n") if text else [] for text in (before, after))
    return "\n".join(unified_lines(old, new))


def without_numbers(diff: str) -> str:
    """For a diff of text that is not laid out as its file is."""
    return _HUNK_LINE.sub("@@", diff)


def diff_rows(diff: str) -> list[DiffRow]:
    rows: list[DiffRow] = []
    old = new = 0
    numbered = False
    for line in diff.split("\n") if diff else []:
        if line.startswith("@@"):
            hunk = _HUNK.match(line)
            numbered = bool(hunk)
            if hunk:
                old, new = map(int, hunk.groups())
            if rows:
                rows.append(DiffRow("gap", None, [("⋯", False)]))
        elif not line.startswith("\\"):
            kind = _KINDS.get(line[:1], "same")
            number = old if kind == "removed" else new
            rows.append(DiffRow(kind, number if numbered else None, [(line[1:].removesuffix("\r"), False)]))
            old += kind != "added"
            new += kind != "removed"
    runs = [list(run) for _, run in groupby(rows, lambda row: row.kind)]
    for first, second in pairwise(runs):
        if (first[0].kind, second[0].kind) == ("removed", "added"):
            for removed, added in zip(first, second, strict=False):
                _mark_words(removed, added)
    return rows


def _mark_words(removed: DiffRow, added: DiffRow) -> None:
    old, new = (_WORD.findall(row.parts[0][0]) for row in (removed, added))
    if len(old) + len(new) > MAX_MARKED_WORDS:
        return
    matcher = Aligner(old, new, autojunk=False)
    if matcher.ratio() >= MIN_SIMILARITY:
        changes = matcher.get_opcodes()
        removed.parts = [("".join(old[start:end]), tag != "equal") for tag, start, end, _, _ in changes if start < end]
        added.parts = [("".join(new[start:end]), tag != "equal") for tag, _, _, start, end in changes if start < end]
