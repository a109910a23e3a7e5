"""Unified diffs as rows to show, with the changed words marked."""

import re
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from typing import NamedTuple

from django.template.loader import render_to_string
from django.utils.safestring import SafeString, mark_safe

from apps.lib.aligning import Aligner, unified_lines

MAX_MARKED_WORDS = 400  # Marking is quadratic in a line's words.
MIN_SIMILARITY = 0.4  # Below it, two lines are different lines and not an edit of one.

_HUNK = re.compile(r"@@ -(\d{1,18})(?:,\d+)? \+(\d{1,18})")
_HUNK_LINE = re.compile(r"^@@.*", re.MULTILINE)
_WORD = re.compile(r"\w+|\s+|.")
_KINDS = {"+": "added", "-": "removed"}


class Token(NamedTuple):
    text: str
    style: str  # The class that colours it, if any.


@dataclass(slots=True)
class DiffRow:
    kind: str  # added, removed, same, or gap between hunks.
    number: int | None  # In the old file for a removed line, else in the new one.
    parts: list[tuple[str, bool]]  # Text, and whether it changed.
    tokens: list[Token] = field(default_factory=list)  # The same text by syntax, where it is coloured.

    @property
    def text(self) -> str:
        return "".join(text for text, _ in self.parts)

    def coloured_parts(self) -> list[tuple[list[Token], bool]]:
        """Return each part as its tokens. A token that spans two parts is split."""
        if not self.tokens:
            return [([Token(text, "")], is_changed) for text, is_changed in self.parts]
        waiting = self.tokens[::-1]
        parts = []
        for text, is_changed in self.parts:
            tokens = []
            missing = len(text)
            while missing:
                token = waiting.pop()
                if len(token.text) > missing:
                    waiting.append(Token(token.text[missing:], token.style))
                    token = Token(token.text[:missing], token.style)
                tokens.append(token)
                missing -= len(token.text)
            parts.append((tokens, is_changed))
        return parts


def diff_table(rows: list[DiffRow]) -> SafeString:
    return mark_safe(render_to_string("core/diff.jinja", {"rows": rows}, using="jinja2"))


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
