"""A config file's text without its secrets, and drafts that have only such text."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from apps.configfiles import front_matter, yaml
from apps.configfiles.credentials import masked_comment
from apps.configfiles.data import KeyPath, Unparsable, dig
from apps.configfiles.draft import Draft, DraftOfCopies, decoded, is_private, syntax_of
from apps.configfiles.entries import Configs
from apps.configfiles.masking import with_new_masks
from apps.configfiles.spans import (
    Replacement,
    begins_line,
    line_end,
    line_start,
    lines_of,
    only_line_ends,
    replaced,
)
from apps.configfiles.syntax import Syntax, assign
from apps.lib.aligning import Aligner
from apps.lib.errors import Refusal
from apps.lib.secrets import MASK
from apps.lib.text import safe_text
from apps.stores.formats.claude_code.configs import server_tables

BYTE_ORDER_MARK = "\ufeff"

_ANY_MASK = MASK.removesuffix("]")
_COMMENT_LINE = re.compile(r"^([ \t]*(?:#+|/[/*]+)?)(.*?)([ \t]*(?:\*/)?\r?)$", re.MULTILINE)


class MaskedFile(Struct, frozen=True):
    """What a patch may know of a file."""

    text: str
    # The lines that are as in the real file: where they start here, where there, and how many they are.
    # The last run is empty, and at the end of both.
    runs: list[tuple[int, int, int]]
    real_path: str  # With links followed, from the store's folder.
    mode: int | None


class MaskedDraft(Draft):
    """For someone who may not write: no edit of it, however made, can bring a secret to light."""

    def __init__(self, configs: Configs, root: Path) -> None:
        super().__init__(configs, root)
        self.masked_files: dict[str, MaskedFile] = {}
        self._real = Draft(configs, root)

    def _load(self, path: str) -> bytes | None:
        if self._real.text(path) is None:
            return None
        tables = server_tables(self._real.data(path)) if is_private(path) else []
        self.masked_files[path] = masked_file(self._real, path, tables)
        return self.masked_files[path].text.encode()


class PushedDraft(DraftOfCopies):
    """The masked files that another machine sent. One that the rules here would mask further is left out."""

    def __init__(self, configs: Configs, root: Path, files: Mapping[str, MaskedFile]) -> None:
        self.masked_files = {path: file for path, file in files.items() if _is_masked(path, file.text)}
        super().__init__(configs, root, {path: file.text.encode() for path, file in self.masked_files.items()})


def masked_file(draft: Draft, path: str, tables: Collection[KeyPath] = ()) -> MaskedFile:
    """A file that exists, masked. With `tables`, every line outside them is blank."""
    mark = BYTE_ORDER_MARK if draft.has_mark(path) else ""
    text = draft.text(path) or ""
    if not path.endswith(".md"):
        draft.data(path)  # Names the file if it does not parse.
    shown = masked_text(path, syntax_of(path).only(text, tables) if tables else text)
    runs = verbatim_runs(lines_of(shown), lines_of(text))
    return MaskedFile(mark + shown, runs, draft.folders.real_path(path), draft.folders.mode(path))


def masked_sides(path: str, before: bytes | None, after: bytes | None) -> tuple[str, str]:
    """Two states of a file as they may be shown. A secret that differs between them has another mask in the second."""
    old = decoded(before)
    new = decoded(after)
    if is_private(path):
        syntax = syntax_of(path)
        sides = [syntax.parse(old), syntax.parse(new)]
        tables = {table for data in sides for table in server_tables(data) if dig(data, table)}
        old = syntax.only(old, tables)
        new = syntax.only(new, tables)
    return masked_text(path, old), masked_text(path, new, before=old)


def masked_text(path: str, text: str, before: str = "") -> str:
    if not path.endswith(".md"):
        return _masked_keys(syntax_of(path), text, before)
    with suppress(Unparsable):
        opening, head, closing, body = front_matter.split(text)
        return opening + _masked_keys(yaml, head, _head_of(before)) + closing + safe_text(body)
    return safe_text(text)


def verbatim_runs(shown: list[str], real: list[str]) -> list[tuple[int, int, int]]:
    """In the form of `MaskedFile.runs`."""
    if len(shown) != len(real):
        return [(start, first, length) for start, first, length in Aligner(shown, real).get_matching_blocks()]
    runs = []
    start = 0
    for index in range(len(real) + 1):
        if index == len(real) or shown[index] != real[index]:
            runs += [(start, start, index - start)] if index > start else []
            start = index + 1
    return [*runs, (len(real), len(real), 0)]


def _is_masked(path: str, text: str) -> bool:
    text = text.removeprefix(BYTE_ORDER_MARK)
    try:
        return masked_text(path, text) == text
    except Refusal:
        return False


def _head_of(text: str) -> str:
    try:
        head = front_matter.split(text).head
        yaml.parse(head)
    except Unparsable:
        return ""
    return head


def _masked_keys(syntax: Syntax, text: str, before: str) -> str:
    values = syntax.parse(text)
    unread = [Replacement(*span, f'"{MASK}"{only_line_ends(text[slice(*span)])}') for span in syntax.overridden(text)]
    text = assign(syntax, replaced(text, unread), (), with_new_masks(values, syntax.parse(before or text)))
    return _masked_comments(syntax, text)


def _masked_comments(syntax: Syntax, text: str) -> str:
    shown = ""
    done = 0
    for start, end in syntax.comments(text):
        shown += text[done:start]
        done = end
        this_line = line_start(shown, len(shown))
        if _ANY_MASK in shown[this_line:]:
            # A comment behind a secret is often the secret that was there before.
            shown += _COMMENT_LINE.sub(_masked_whole, text[start:end])
            continue
        line_above = shown[line_start(shown, max(this_line - 1, 0)) : this_line]
        line_below = text[line_end(text, end) : line_end(text, line_end(text, end))]
        if line_below.lstrip().startswith(("#", "/")):
            line_below = ""
        is_beside = begins_line(text, start) and _ANY_MASK in line_above + line_below
        shown += _masked_comment(text[start:end], is_beside=is_beside)
    return shown + text[done:]


def _masked_whole(line: re.Match[str]) -> str:
    opening, words, closing = line.groups()
    return f"{opening} {MASK}{closing}" if words else line[0]


def _masked_comment(comment: str, *, is_beside: bool) -> str:
    lines = []
    for line in _COMMENT_LINE.finditer(comment):
        opening, words, closing = line.groups()
        words = masked_comment(words, is_beside_secret=is_beside)
        is_beside = MASK in words
        lines.append(opening + words + closing)
    return "\n".join(lines)
