"""Keeping an entry exactly as it is, secrets and all, and putting it back later."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from msgspec import Struct

from apps.configfiles import editing, jsonc
from apps.configfiles.data import Fields, KeyPath, changes_between, dig, same
from apps.configfiles.draft import Draft, decoded, is_private, syntax_of
from apps.configfiles.entries import Found, Place
from apps.configfiles.spans import Span, splice
from apps.configfiles.syntax import TableSyntax, assign
from apps.configfiles.validation import check_entry
from apps.lib.errors import Refusal


class Link(Struct, frozen=True):
    path: str
    target: bytes
    shared_file: str  # The entry's file at the other end, from the store's folder.


class Original(Struct):
    """An entry as it once was. These are stored, so a field may be added, with a default, but never renamed."""

    name: str
    path: str = ""  # Empty if its bytes were not kept.
    fields_json: str = "{}"
    at: KeyPath = ()
    files: dict[str, bytes] = {}
    mode: int | None = None
    link: Link | None = None  # Through which the store had it.

    @property
    def fields(self) -> Fields:
        fields: Fields = json.loads(self.fields_json)
        return fields


def originals_of(draft: Draft, entries: Sequence[Found]) -> list[Original]:
    private = _private_tables(draft, entries)
    originals = []
    for found in entries:
        files = {path: data for path in found.paths if (data := draft.content(path)) is not None}
        if is_private(found.path):
            files[found.path] = private[found.place.table]
        original = Original(found.name, found.path, json.dumps(found.fields), found.at, files)
        original.mode = draft.folders.mode(found.path)
        if link := found.layout.link_of(draft, found):
            original.link = Link(link, draft.folders.link_target(link) or b"", draft.folders.real_path(found.path))
        originals.append(original)
    return originals


def put_back(draft: Draft, found: Found, original: Original, name: str, fields: Fields) -> Found:
    """Give an entry that is on disk an earlier name and earlier fields, which need not suit a new entry."""
    editing.require_own(found)
    if found.native_id:
        fields = fields | {"id": found.native_id}
    renamed = found.layout.renamed(draft, found, name) if name != found.name else found
    if original.path and name == original.name:
        renamed = replace(renamed, path=original.path)
    is_renamed = (renamed.name, renamed.path) != (found.name, found.path)
    restored = editing.with_name(replace(renamed, fields=found.layout.completed(draft, found, fields)))
    check_entry(restored, known=restored.faults)
    if changes_between(found.fields, restored.fields):
        found.layout.store(draft, found, restored.fields)
    if is_renamed:
        editing.rename(draft, replace(found, fields=restored.fields), renamed)
    return restored


def bring_back(draft: Draft, place: Place, original: Original, name: str, fields: Fields) -> Found:
    """Return a deleted entry to where it was."""
    blank = place.layout.blank(draft, place, name)
    if name == original.name:
        blank = replace(blank, path=original.path or blank.path)
    if name == original.name and original.at:
        blank = replace(blank, at=min(original.at, blank.at))  # A list may have become shorter.
    restored = editing.with_name(replace(blank, fields=place.layout.completed(draft, blank, fields)))
    check_entry(restored, known=restored.faults)
    return editing.add(draft, restored)


def bring_back_held(draft: Draft, restored: Found, last: Original) -> None:
    """Return the entries that were deleted with its table, as a crabtalk agent's servers are."""
    if not restored.at or not last.files:
        return
    table = dig(syntax_of(last.path).parse(decoded(last.files[last.path])), last.at)
    held = {key: value for key, value in table.items() if key not in last.fields}
    draft.assign(restored.path, restored.at, dig(draft.data(restored.path), restored.at) | held)


def link_again(draft: Draft, link: Link) -> None:
    if folder := link.path.rpartition("/")[0]:
        draft.make_folder(folder)
    draft.arrange("link", link.path, None, link.target)


def respell(draft: Draft, restored: Found, original: Original, path: str) -> None:
    """Write an entry that has its earlier values with its earlier bytes. `path` is its file before any move."""
    if restored.name != original.name or not same(restored.fields, original.fields):
        return
    for old_path, data in original.files.items():
        if old_path != original.path:
            draft.write_bytes(old_path, data)
        elif not restored.at:
            draft.write_bytes(path, data, original.mode)
        else:
            text = draft.text(path) or ""
            draft.write(path, _respelled(syntax_of(path), text, restored.at, decoded(data), original.at))


def _private_tables(draft: Draft, entries: Sequence[Found]) -> dict[KeyPath, bytes]:
    """Each table of servers in the user's file, as a file that holds nothing else."""
    entries = [found for found in entries if is_private(found.path)]
    tables = {found.place.table for found in entries}
    text = jsonc.only(draft.text(entries[0].path) or "", tables) if entries else ""
    files: dict[KeyPath, bytes] = {}
    for table in tables:
        start, end = jsonc.span_of(text, table)
        opening = "".join(f"{{{json.dumps(key)}: " for key in table)
        files[table] = (opening + text[start:end] + "}" * len(table)).encode()
    return files


def _respelled(syntax: TableSyntax, text: str, at: KeyPath, old_text: str, old_at: KeyPath) -> str:
    """Take as much of the old text as changes nothing but this entry: the file, its table, or its own lines."""
    for depth in range(len(at) + 1):
        span = _span_of(syntax, text, at[:depth])
        old_span = _span_of(syntax, old_text, old_at[:depth])
        if not span or not old_span:
            continue
        candidate = splice(text, span.start, span.end, old_text[old_span.start : old_span.end])
        with suppress(Refusal):
            if not same(syntax.parse(candidate), syntax.parse(text)):
                continue
            if depth == len(at) or _other_lines(syntax, candidate, at) == _other_lines(syntax, text, at):
                return candidate
    return text


def _span_of(syntax: TableSyntax, text: str, path: KeyPath) -> Span | None:
    return syntax.span_of(text, path) if path else Span(0, len(text))


def _other_lines(syntax: TableSyntax, text: str, at: KeyPath) -> list[str]:
    return [line for line in assign(syntax, text, at, None).splitlines() if line.strip()]
