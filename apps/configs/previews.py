"""Working out what an edit would do, without doing it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import msgspec

from apps.accounts.models import User
from apps.configfiles.data import Fields, dig, merged, same
from apps.configfiles.draft import Draft
from apps.configfiles.editing import check_input
from apps.configfiles.git_patch import Patch, patch_of
from apps.configfiles.masked_files import MaskedFile, MaskedFolders, PushedFolders
from apps.configfiles.masking import keeps_places, masked
from apps.configfiles.patches import FileDiff, file_diffs
from apps.configfiles.reading import entry_at
from apps.configfiles.references import mentions, names_in
from apps.configfiles.schema import ConfigKind, Key
from apps.configs.history import as_text
from apps.configs.models import Entry
from apps.configs.saving import Edit, Edited, carry_out, require_current, what_changes, why_not_writable
from apps.configs.scan import draft_of, sync_configs
from apps.configs.scopes import overlap
from apps.core.confirming import fingerprint
from apps.core.diffs import unified_diff
from apps.lib.errors import Forbidden


class Reference(NamedTuple):
    agent: Entry
    field: str
    outcome: str


@dataclass(frozen=True, slots=True)
class Preview:
    files: list[FileDiff]
    patch: Patch
    read_only: str  # Why it cannot be written; empty if it can.
    cautions: Sequence[str] = ()
    references: Sequence[Reference] = ()
    has_files: bool = True  # Else the diff is of the entry alone, and its line numbers are not the file's.

    @property
    def fingerprint(self) -> str:
        """What `save` takes as `shown`."""
        return fingerprint(what_changes(self.files))

    @property
    def file_count(self) -> int:
        return sum(bool(file.hunks) for file in self.files)

    @property
    def line_count(self) -> int:
        return sum(file.lines_changed for file in self.files)


def preview(user: User, edit: Edit) -> Preview:
    """Make the edit in a draft. Raises what `save` would, except that a read-only source gives a patch."""
    read_only = why_not_writable(edit.source, user, edit.entry)
    draft = _draft_for(edit, read_only)
    if not draft:
        return _preview_without_file(edit, read_only)
    edited = carry_out(user, draft, edit)
    files = file_diffs(draft.changes, draft.configs)
    patch = patch_of(draft)
    if isinstance(draft.folders, MaskedFolders) and _moves_a_secret(edit, edited):
        patch = Patch(obstacle="A patch would have to quote a secret, since this change moves or removes one.")
    references = []
    new_handle = edited.after.handle if edited.after else None
    if edit.entry and edited.before and edited.before.handle != new_handle:
        references = references_to(edit.entry, user, new_handle)
    return Preview(files, patch, read_only, [*_cautions(draft, edited), *edited.notes], references)


def references_to(entry: Entry, user: User, new_name: str | None) -> list[Reference]:
    """List the agents that name an entry, and what a rename or, for None, a delete does to each."""
    entries = Entry.objects.visible_to(user).present().select_related("source")
    twins = entries.filter(source=entry.source, kind=entry.kind, handle=entry.handle).exclude(pk=entry.pk)
    has_twin = any(twin.dialect.shares_a_reader(entry.dialect) for twin in twins)
    references = []
    for agent in entries.filter(kind=ConfigKind.AGENT).order_by("name"):
        for field, _, outcome in mentions(agent.dialect, agent.fields, ConfigKind(entry.kind), entry.handle, new_name):
            if has_twin:
                outcome = f"It stays, and then means the other {entry.noun} of this name."
            elif agent.source_id != entry.source_id or agent.why_fixed:
                outcome = f"It is not changed, since it belongs to {agent.holder or agent.source}."
            if overlap(agent, entry):
                references.append(Reference(agent, field, outcome))
    return references


def _draft_for(edit: Edit, read_only: str) -> Draft | None:
    """Choose the files to make the edit in; None if they are out of reach."""
    source = edit.source
    if source.machine:
        return _pushed_draft(edit.entry) if edit.entry else None
    if not source.root.is_dir():
        return None
    sync_configs(source)
    # Only what a person types could be aimed at a secret, and a plain restore has none of that.
    if read_only and (edit.changes or not edit.restores):
        return Draft(source.format.configs, MaskedFolders(source.format.configs, source.root))
    return draft_of(source)


def _pushed_draft(entry: Entry) -> Draft | None:
    files: dict[str, MaskedFile] = {}
    others = entry.source.config_entries.present().exclude(pk=entry.pk).values_list("files_json", flat=True)
    for files_json in [*others, entry.files_json]:
        with suppress(msgspec.DecodeError):
            files |= msgspec.json.decode(files_json, type=dict[str, MaskedFile])
    draft = Draft(entry.source.format.configs, PushedFolders(Path(entry.source.path), files))
    found = entry_at(draft, entry.address)
    if found and not entry.gone and masked(found.fields) == entry.fields:
        return draft
    return None


def _moves_a_secret(edit: Edit, edited: Edited) -> bool:
    """Whether secrets go or trade places, which in masked text may look like no change."""
    if not edited.before or not edited.after:
        return False
    shown = masked(edited.before.fields)
    base = edit.restores.fields if edit.restores else shown
    return not keeps_places(merged(base, edit.changes), shown)


def _cautions(draft: Draft, edited: Edited) -> Iterator[str]:
    """List what a person should know before this change is written."""
    before, after, _ = edited
    if not after:
        return
    old = before.fields if before else {}
    new = after.fields
    changed = [key for key in after.dialect.keys(new) if not same(dig(old, key.path), dig(new, key.path))]
    runs = ", ".join(key.name for key in changed if key.runs and dig(new, key.path))
    if runs:
        yield f"This changes what {after.dialect.label} runs on that machine ({runs}). Tracedesk never runs it."
    for key in changed:
        if key.empty_means_all and _grants_all(key, new) and not _grants_all(key, old):
            yield f"With no {key.name} listed, this agent gets all of them."
    yield from after.layout.cautions(draft, old, after)
    if ignored := after.layout.why_ignored(draft, after):
        yield f"It will not be loaded. {ignored}"
    elif before and before.name != after.name and before.layout.why_ignored(draft, before):
        yield "It is switched off under its old name, and will be loaded under the new one."


def _grants_all(key: Key, fields: Fields) -> bool:
    if key.lists_tools:  # An empty list of tools grants none.
        return key.name not in fields
    return not names_in(fields.get(key.name))


def _preview_without_file(edit: Edit, read_only: str) -> Preview:
    """Give a diff of the entry alone, which is no patch."""
    entry = edit.entry
    if not entry:
        raise Forbidden(read_only)
    require_current(entry, edit.revision)
    check_input(edit.changes)
    base = edit.restores or entry
    before = {} if entry.gone else entry.fields
    after = {} if edit.deletes else masked(merged(base.fields, edit.changes))
    hunks = unified_diff(as_text(entry, before), as_text(entry, after))
    obstacle = "The source's folder cannot be reached."
    if entry.source.machine:
        obstacle = f"{entry.source.machine} has not pushed the lines of {entry.path}."
    files = [FileDiff(entry.path, "changed", hunks)] if hunks else []
    return Preview(files, Patch(obstacle=obstacle), read_only, has_files=False)
