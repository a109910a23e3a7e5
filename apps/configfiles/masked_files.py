"""A config file's text without its secrets, and stores that have only such text."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath

from msgspec import Struct

from apps.configfiles import front_matter, yaml
from apps.configfiles.credentials import masked_comment
from apps.configfiles.data import KeyPath, Unparsable, dig
from apps.configfiles.draft import Draft, syntax_of
from apps.configfiles.entries import Configs
from apps.configfiles.folders import Folders
from apps.configfiles.masking import with_new_masks
from apps.configfiles.spans import Replacement, begins_line, blanked, line_end, line_start, lines_of, replaced
from apps.configfiles.syntax import Syntax, assign
from apps.lib.aligning import Aligner
from apps.lib.decoding import editable_text, encode_like
from apps.lib.errors import Refusal
from apps.lib.secrets import MASK
from apps.lib.text import safe_text
from apps.lib.writing import Change

Run = tuple[int, int, int]
"""Lines that masking leaves alone: where they start in the masked text, where in the real one, and how many."""

_ANY_MASK = MASK.removesuffix("]")
_COMMENT_LINE = re.compile(r"^([ \t]*(?:#+|/[/*]+)?)(.*?)([ \t]*(?:\*/)?\r?)$", re.MULTILINE)


class MaskedFile(Struct, frozen=True):
    """What a patch may know of a file."""

    text: str
    runs: list[Run]  # The last is empty, and at the end of both texts.
    real_path: str  # With links followed, from the store's folder.
    mode: int | None


class MaskedFolders(Folders):
    """Reads a store for someone who may not write: no edit of it, however made, can bring a secret to light."""

    def __init__(self, configs: Configs, root: Path) -> None:
        super().__init__(root)
        self.files: dict[str, MaskedFile] = {}
        self._real = Draft(configs, root)

    def read(self, path: str, max_bytes: int) -> bytes | None:
        if not self._real.has(path):
            return None
        tables = []
        if self._real.configs.is_private(path):
            tables = self._real.configs.public_tables(self._real.data(path))
        self.files[path] = masked_file(self._real, path, tables)
        return self.files[path].text.encode()


class PushedFolders(MaskedFolders):
    """Has only the masked files that another machine sent. One that the rules here would mask further is left out."""

    is_on_disk = False

    def __init__(self, root: Path, files: Mapping[str, MaskedFile]) -> None:
        Folders.__init__(self, root)
        self.files = {path: file for path, file in files.items() if _is_masked(path, file.text)}
        for path in self.files:
            self.add(path)

    def read(self, path: str, max_bytes: int) -> bytes | None:
        return self.files[path].text.encode() if path in self.files else None

    def exists(self, path: str) -> bool:
        file = PurePosixPath(path)
        return file.name in self._added[str(file.parent)]

    def link_target(self, path: str) -> bytes | None:
        return None

    def real_path(self, path: str) -> str:
        return self.files[path].real_path if path in self.files else path

    def outside(self, path: str) -> str:
        return ""

    def mode(self, path: str) -> int | None:
        return self.files[path].mode if path in self.files else None

    def _list(self, folder: str) -> dict[str, bool]:
        return {}


def masked_file(draft: Draft, path: str, tables: Collection[KeyPath] = ()) -> MaskedFile:
    """Mask a file that exists. With `tables`, every line outside them is blank."""
    text = draft.text(path)
    if not path.endswith(".md"):
        draft.data(path)  # Names the file if it does not parse.
    shown = masked_text(path, syntax_of(path).only(text, tables) if tables else text)
    with_mark = encode_like(shown, draft.content(path) or b"").decode()
    return MaskedFile(with_mark, verbatim_runs(shown, text), draft.folders.real_path(path), draft.folders.mode(path))


def masked_sides(change: Change, configs: Configs) -> tuple[str, str]:
    """Mask a file before and after a change. A secret that differs between them has another mask in the second."""
    old = editable_text(change.before or b"")
    new = editable_text(change.after or b"")
    if change.private:
        syntax = syntax_of(change.path)
        tables: set[KeyPath] = set()
        for data in (syntax.parse(old), syntax.parse(new)):
            tables.update(table for table in configs.public_tables(data) if dig(data, table))
        old = syntax.only(old, tables)
        new = syntax.only(new, tables)
    return masked_text(change.path, old), masked_text(change.path, new, before=old)


def masked_text(path: str, text: str, before: str = "") -> str:
    if not path.endswith(".md"):
        return _masked_keys(syntax_of(path), text, before)
    with suppress(Unparsable):
        opening, head, closing, body = front_matter.split(text)
        return opening + _masked_keys(yaml, head, _head_of(before)) + closing + safe_text(body)
    return safe_text(text)


def verbatim_runs(shown_text: str, real_text: str) -> list[Run]:
    shown = lines_of(shown_text)
    real = lines_of(real_text)
    if len(shown) != len(real):
        return [(start, first, length) for start, first, length in Aligner(shown, real).get_matching_blocks()]
    runs = []
    start = 0
    for index in range(len(real) + 1):
        if index == len(real) or shown[index] != real[index]:
            if index > start:
                runs.append((start, start, index - start))
            start = index + 1
    return [*runs, (len(real), len(real), 0)]


def _is_masked(path: str, text: str) -> bool:
    text = editable_text(text.encode())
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
    shown = with_new_masks(syntax.parse(text), syntax.parse(before or text))
    unread = [Replacement(start, end, f'"{MASK}"{blanked(text[start:end])}') for start, end in syntax.overridden(text)]
    return _masked_comments(syntax, assign(syntax, replaced(text, unread), (), shown))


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
