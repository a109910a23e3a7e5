"""What an edit would do, without doing it."""

from dataclasses import dataclass

from apps.accounts.models import User
from apps.configs.history import as_text
from apps.configs.models import Action, Entry
from apps.configs.saving import Edit, carry_out, place_of, require_current, why_not_writable
from apps.configs.scan import sync_configs
from apps.configs.scopes import overlap
from apps.core.diffs import unified_diff
from apps.stores.configs.crabtalk_schema import models_in
from apps.stores.configs.data import merged
from apps.stores.configs.draft import Draft
from apps.stores.configs.masking import masked
from apps.stores.configs.patches import FileDiff, MaskedDraft, file_diffs
from apps.stores.configs.places import CRABTALK_CONFIG
from apps.stores.configs.reading import read_configs
from apps.stores.configs.references import mentions
from apps.stores.configs.schema import Kind, Scope
from apps.stores.configs.validation import cautions, check_input
from apps.stores.errors import Forbidden


@dataclass(frozen=True, slots=True)
class Reference:
    agent: Entry
    field: str
    outcome: str


@dataclass(frozen=True, slots=True)
class Preview:
    files: list[FileDiff]
    cautions: list[str]
    references: list[Reference]
    read_only: str  # Why it cannot be written; empty if it can.
    has_files: bool = True  # Else the diff is of the entry alone, and its line numbers are not the file's.

    @property
    def patch(self) -> str:
        return "".join(file.patch for file in self.files)

    @property
    def file_count(self) -> int:
        return sum(bool(file.hunks) for file in self.files)

    @property
    def line_count(self) -> int:
        return sum(file.lines_changed for file in self.files)


def preview(user: User, edit: Edit) -> Preview:
    """Raises what `save` would, except that a read-only source gives a patch."""
    source, entry = edit.source, edit.entry
    read_only = why_not_writable(source, user, entry)
    if source.machine or not source.root.is_dir():
        return Preview([_diff_without_file(edit, read_only)], [], [], read_only, has_files=False)
    sync_configs(source)
    draft = (MaskedDraft if read_only else Draft)(source.kind, source.root)
    dialect = entry.dialect if entry else place_of(draft, edit.kind, edit.place).dialect
    carry_out(draft, edit)
    before = entry.fields if entry and not entry.gone else {}
    after = merged(entry.fields if entry else {}, edit.changes)
    warnings = cautions(dialect, before, after) + _model_cautions(draft, edit)
    references = []
    if entry and edit.action == Action.DELETE:
        references = references_to(entry, user, None)
    elif entry and entry.has_name and edit.changes.get("name", entry.name) != entry.name:
        references = references_to(entry, user, edit.changes["name"])
    return Preview(file_diffs(draft.changes), warnings, references, read_only)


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
            elif agent.source_id != entry.source_id or agent.scope == Scope.PLUGIN:
                outcome = f"It is not changed, since it belongs to {agent.holder or agent.source}."
            else:
                outcome = mention.outcome
            references += [Reference(agent, mention.field, outcome)] if overlap(agent, entry) else []
    return references


def _model_cautions(draft: Draft, edit: Edit) -> list[str]:
    config = read_configs(draft).at(CRABTALK_CONFIG) if edit.kind == Kind.AGENT and "model" in edit.changes else None
    offered = models_in(config.fields) if config else []
    is_unknown = offered and edit.changes["model"] not in offered
    return [f"No provider in {CRABTALK_CONFIG} offers this model."] if is_unknown else []


def _diff_without_file(edit: Edit, read_only: str) -> FileDiff:
    """The file is out of reach, so this is a diff of the entry alone."""
    if not (entry := edit.entry):
        raise Forbidden(read_only)
    require_current(entry, edit.revision)
    check_input(edit.changes)
    after = "" if edit.action == Action.DELETE else as_text(entry, masked(merged(entry.fields, edit.changes)))
    hunks = unified_diff(as_text(entry, entry.fields), after)
    return FileDiff(entry.path, "changed", hunks, f"# {entry.name} in {entry.path}\n{hunks}\n" if hunks else "")
