"""What an edit would do, without doing it."""

from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from apps.accounts.models import User
from apps.configfiles.data import merged
from apps.configfiles.draft import Draft
from apps.configfiles.git_patch import Patch, patch_of
from apps.configfiles.masked_files import MaskedDraft, MaskedFile, PushedDraft
from apps.configfiles.masking import masked
from apps.configfiles.masks import keeps_places
from apps.configfiles.patches import FileDiff, file_diffs
from apps.configfiles.reading import read_configs
from apps.configfiles.references import mentions
from apps.configfiles.schema import Kind
from apps.configfiles.validation import cautions, check_input
from apps.configs.history import as_text
from apps.configs.models import Action, Entry
from apps.configs.saving import Edit, Outcome, carry_out, require_current, revision_of, what_changes, why_not_writable
from apps.configs.scan import sync_configs
from apps.configs.scopes import overlap
from apps.core.confirming import fingerprint
from apps.core.diffs import unified_diff
from apps.lib.errors import Forbidden


@dataclass(frozen=True, slots=True)
class Reference:
    agent: Entry
    field: str
    outcome: str


@dataclass(frozen=True, slots=True)
class Preview:
    files: list[FileDiff]
    patch: Patch
    read_only: str  # Why it cannot be written; empty if it can.
    cautions: list[str] = field(default_factory=list)
    references: list[Reference] = field(default_factory=list)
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
    """Raises what `save` would, except that a read-only source gives a patch."""
    read_only = why_not_writable(edit.source, user, edit.entry)
    if not (draft := _draft_for(edit, read_only)):
        return _preview_without_file(edit, read_only)
    outcome = carry_out(user, draft, edit)
    files = file_diffs(draft.changes)
    patch = patch_of(draft)
    if isinstance(draft, MaskedDraft | PushedDraft) and _moves_a_secret(edit, outcome):
        patch = Patch(obstacle="A patch would have to quote a secret, since this change moves or removes one.")
    return Preview(files, patch, read_only, _cautions(draft, outcome), _references(edit, outcome, user))


def references_to(entry: Entry, user: User, new_name: str | None) -> list[Reference]:
    """The agents that name an entry, and what a rename or, for None, a delete does to each."""
    entries = Entry.objects.visible_to(user).present().select_related("source")
    twins = entries.filter(source=entry.source, kind=entry.kind, handle=entry.handle).exclude(pk=entry.pk)
    has_twin = any(set(twin.dialect.tools) & set(entry.dialect.tools) for twin in twins)
    references = []
    for agent in entries.filter(kind=Kind.AGENT).order_by("name"):
        for mention in mentions(agent.dialect, agent.fields, Kind(entry.kind), entry.handle, new_name):
            if has_twin:
                outcome = f"It stays, and then means the other {entry.noun} of this name."
            elif agent.source_id != entry.source_id or agent.why_fixed:
                outcome = f"It is not changed, since it belongs to {agent.holder or agent.source}."
            else:
                outcome = mention.outcome
            references += [Reference(agent, mention.field, outcome)] if overlap(agent, entry) else []
    return references


def _draft_for(edit: Edit, read_only: str) -> Draft | None:
    """None if the files are out of reach."""
    source = edit.source
    if source.machine:
        return _pushed_draft(edit.entry) if edit.entry else None
    if not source.root.is_dir():
        return None
    sync_configs(source)
    # Only what a person types could be aimed at a secret, and a plain restore has none of that.
    if read_only and (edit.changes or not edit.restores):
        return MaskedDraft(source.format.configs, source.root)
    return Draft(source.format.configs, source.root)


def _pushed_draft(entry: Entry) -> Draft | None:
    files: dict[str, MaskedFile] = {}
    others = entry.source.config_entries.present().exclude(pk=entry.pk).values_list("files_json", flat=True)
    for files_json in [*others, entry.files_json]:
        try:
            files |= msgspec.json.decode(files_json or "{}", type=dict[str, MaskedFile])
        except msgspec.DecodeError:
            continue
    draft = PushedDraft(entry.source.format.configs, Path(entry.source.path), files)
    found = read_configs(draft).at(entry.address)
    is_whole = found and not entry.gone and masked(found.fields) == entry.fields
    return draft if is_whole else None


def _moves_a_secret(edit: Edit, outcome: Outcome) -> bool:
    """In masked text, two secrets that trade places look like no change."""
    if not edit.entry or not outcome.before or not outcome.after:
        return False
    base = revision_of(edit.entry, edit.restores).fields if edit.restores else masked(outcome.before.fields)
    return not keeps_places(merged(base, edit.changes), masked(outcome.before.fields))


def _cautions(draft: Draft, outcome: Outcome) -> list[str]:
    before, after = outcome.before, outcome.after
    if not after:
        return []
    old = before.fields if before else {}
    found = cautions(after.place.dialect, old, after.fields) + after.layout.cautions(draft, old, after)
    if ignored := after.layout.why_ignored(draft, after):
        found.append(f"It will not be loaded. {ignored}")
    elif before and before.name != after.name and before.layout.why_ignored(draft, before):
        found.append("It is switched off under its old name, and will be loaded under the new one.")
    return found + outcome.notes


def _references(edit: Edit, outcome: Outcome, user: User) -> list[Reference]:
    if not edit.entry or not outcome.before:
        return []
    if not outcome.after:
        return references_to(edit.entry, user, None)
    if outcome.after.handle != outcome.before.handle:
        return references_to(edit.entry, user, outcome.after.handle)
    return []


def _preview_without_file(edit: Edit, read_only: str) -> Preview:
    """A diff of the entry alone, which is no patch."""
    if not (entry := edit.entry):
        raise Forbidden(read_only)
    require_current(entry, edit.revision)
    check_input(edit.changes)
    before = {} if entry.gone else entry.fields
    base = revision_of(entry, edit.restores).fields if edit.restores else entry.fields
    after = {} if edit.action == Action.DELETE else masked(merged(base, edit.changes))
    hunks = unified_diff(as_text(entry, before), as_text(entry, after))
    if entry.source.machine:
        obstacle = f"{entry.source.machine} has not pushed the lines of {entry.path}."
    else:
        obstacle = "The source's folder cannot be reached."
    files = [FileDiff(entry.path, "changed", hunks)] if hunks else []
    return Preview(files, Patch(obstacle=obstacle), read_only, has_files=False)
