"""The unmasked copy that is kept of each revision, so that it can be restored exactly. No page or answer holds one."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress

import msgspec
from django.db.models import F

from apps.configfiles import jsonc
from apps.configfiles.credentials import storable
from apps.configfiles.data import Fields, KeyPath, same
from apps.configfiles.draft import Draft, syntax_of
from apps.configfiles.entries import Found
from apps.configfiles.masking import could_hide
from apps.configfiles.reading import read_configs
from apps.configfiles.spans import splice
from apps.configfiles.syntax import TableSyntax, assign
from apps.configs.models import Revision, RevisionCopy
from apps.lib.decoding import editable_text
from apps.lib.errors import Refusal
from apps.lib.packing import pack, unpack
from apps.sources.models import Source
from apps.sources.writes import changes_of


class Link(msgspec.Struct, frozen=True):
    path: str
    target: bytes
    shared_file: str  # The entry's file at the other end, from the store's folder.


class Original(msgspec.Struct):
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


def keep_originals(source: Source, draft: Draft, entries: Sequence[Found]) -> None:
    """Copy these entries for their present revisions. A new comment or layout makes no revision, but a new copy."""
    current = Revision.objects.filter(entry__source=source, entry__gone=False, number=F("entry__revision"))
    rows = current.values_list("entry__address", "pk", "copy__digest")
    known = {address: (revision_id, digest) for address, revision_id, digest in rows}
    for found, original in zip(entries, _originals_of(draft, entries), strict=True):
        revision_id, kept_digest = known[storable(found.address)]
        data = msgspec.msgpack.encode(original)
        digest = hashlib.sha256(data).hexdigest()
        if digest != kept_digest:
            RevisionCopy(revision_id=revision_id, digest=digest, data=pack(data)).save()


def original_of(revision: Revision) -> Original | None:
    """Load a revision's copy; None if its bytes are not known. A removal has those of the revision before it."""
    if revision.is_removal:
        revision = revision.entry.revisions.filter(number=revision.number - 1).first() or revision
    if copy := RevisionCopy.objects.filter(revision=revision).first():
        return msgspec.msgpack.decode(unpack(copy.data), type=Original)
    return _replaced_by_a_write(revision)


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
            text = _respelled(syntax_of(path), draft.text(path), restored.at, editable_text(data), original.at)
            draft.write(path, text)


def _originals_of(draft: Draft, entries: Sequence[Found]) -> list[Original]:
    public_tables = _public_tables(draft, entries)
    originals = []
    for found in entries:
        files = {path: draft.content(path) or b"" for path in found.paths if draft.has(path)}
        if draft.configs.is_private(found.path):
            files[found.path] = public_tables[found.place.table]
        mode = draft.folders.mode(found.path)
        original = Original(found.name, found.path, json.dumps(found.fields), found.at, files, mode)
        if link := found.layout.link_of(draft, found):
            original.link = Link(link, draft.folders.link_target(link) or b"", draft.folders.real_path(found.path))
        originals.append(original)
    return originals


def _public_tables(draft: Draft, entries: Sequence[Found]) -> dict[KeyPath, bytes]:
    """Write each table of entries in the private file as a file that holds nothing else."""
    entries = [found for found in entries if draft.configs.is_private(found.path)]
    if not entries:
        return {}
    tables = {found.place.table for found in entries}
    text = jsonc.only(draft.text(entries[0].path), tables)
    files: dict[KeyPath, bytes] = {}
    for table in tables:
        start, end = jsonc.span_of(text, table)
        opening = "".join(f"{{{json.dumps(key)}: " for key in table)
        files[table] = (opening + text[start:end] + "}" * len(table)).encode()
    return files


def _replaced_by_a_write(revision: Revision) -> Original | None:
    """Find a revision of release 0.1.0, which made no copies, among the bytes that the next write replaced."""
    entry = revision.entry
    following = entry.revisions.filter(number=revision.number + 1).first()
    if not following or not following.write:
        return None
    earlier = Draft(entry.source.format.configs, entry.source.root)
    replaced = set()
    for kept in changes_of(following.write):
        if kept.form == "file":
            earlier.assume(kept.path, kept.old_bytes())
            replaced.add(kept.path)
    for found in read_configs(earlier).entries:
        is_namesake = (found.place.id, found.name) == (entry.place, revision.name)
        if is_namesake and replaced.intersection(found.paths) and could_hide(revision.fields, found.fields):
            return _originals_of(earlier, [found])[0]
    return None


def _respelled(syntax: TableSyntax, text: str, at: KeyPath, old_text: str, old_at: KeyPath) -> str:
    """Take as much of the old text as changes nothing but this entry: the file, its table, or its own lines."""
    candidates = [(0, old_text)]
    for depth in range(1, len(at) + 1):
        span = syntax.span_of(text, at[:depth])
        old_span = syntax.span_of(old_text, old_at[:depth])
        if span and old_span:
            candidates.append((depth, splice(text, span.start, span.end, old_text[old_span.start : old_span.end])))
    for depth, candidate in candidates:
        with suppress(Refusal):
            if not same(syntax.parse(candidate), syntax.parse(text)):
                continue
            if depth == len(at) or _other_lines(syntax, candidate, at) == _other_lines(syntax, text, at):
                return candidate
    return text


def _other_lines(syntax: TableSyntax, text: str, at: KeyPath) -> list[str]:
    return [line for line in assign(syntax, text, at, None).splitlines() if line.strip()]
