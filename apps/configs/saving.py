"""The one way that a config changes. The editor, the Django admin and the API all make an `Edit` and pass it here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from apps.accounts.models import User
from apps.configfiles import editing
from apps.configfiles.data import Fields
from apps.configfiles.draft import Draft
from apps.configfiles.entries import Found, Place
from apps.configfiles.patches import FileDiff, file_diffs
from apps.configfiles.reading import all_places, entry_at, open_places, read_configs
from apps.configfiles.schema import ConfigKind, Scope
from apps.configs.merged_servers import check_merged
from apps.configs.models import Action, Entry, Revision
from apps.configs.recording import Authorship
from apps.configs.restoring import Restore
from apps.configs.scan import draft_of, scan
from apps.core.confirming import require_as_shown
from apps.lib.errors import Conflict, Forbidden, Invalid
from apps.lib.text import safe_text
from apps.lib.writing import Change
from apps.sources.access import why_read_only
from apps.sources.models import Source, Write
from apps.sources.writes import write_to_store

MAX_REASON_LENGTH = 500


class Stale(Conflict):
    """The entry is no longer at the revision that the edit was made on."""


@dataclass(frozen=True, slots=True)
class Edit:
    """What a person asks for. Without an `entry` it makes a new one."""

    source: Source
    entry: Entry | None = None
    revision: int = 0  # The one that the person saw.
    changes: Fields = field(default_factory=dict)  # A merge patch; `name` is among them for a new name.
    restores: Revision | None = None  # The changes are then made to this one.
    deletes: bool = False
    kind: ConfigKind = ConfigKind.AGENT  # Of a new entry.
    place: str = ""  # Of a new entry; may be left out if the source has only one.
    scaffold: Callable[[Draft], Found] | None = None  # Makes the whole store, and returns its first agent.

    @property
    def action(self) -> Action:
        if not self.entry:
            return Action.CREATE
        if self.deletes:
            return Action.DELETE
        if self.restores:
            return Action.RESTORE
        if self.entry.dialect.kind.has_names and self.changes.get("name", self.entry.name) != self.entry.name:
            return Action.RENAME
        return Action.EDIT

    @property
    def target(self) -> str:
        """What the audit log says was changed."""
        if self.entry:
            return f"{self.entry.kind} {self.entry}"
        if self.scaffold:
            return f"store {self.source}"
        return f"{self.kind} {safe_text(str(self.changes.get('name', self.place)))}"


class Edited(NamedTuple):
    """An edit's entry in a draft. It is None on the side where it does not exist."""

    before: Found | None
    after: Found | None
    notes: Sequence[str] = ()  # What a restore could not bring back.


class Saved(NamedTuple):
    entry: Entry  # As read back from the disk.
    notes: Sequence[str]


def why_not_writable(source: Source, user: User, entry: Entry | None = None) -> str:
    """Say why this person may not change it; empty if they may."""
    if entry and entry.why_fixed:
        return entry.why_fixed
    if not user.is_admin and not source.machine:
        return "Only an admin can change configs, since they decide what runs on a machine."
    return why_read_only(source, user)


def save(user: User, edit: Edit, reason: str = "", shown: str | None = None) -> Saved:
    """Write the edit and record it. `shown` is the fingerprint of the preview that the person saw, if there was one."""
    source = edit.source
    if refusal := why_not_writable(source, user, edit.entry):
        raise Forbidden(refusal)
    if len(reason) > MAX_REASON_LENGTH:
        raise Invalid("reason", f"Use at most {MAX_REASON_LENGTH} characters.")
    reason = safe_text(reason.encode(errors="replace").decode()).strip()
    edited = Edited(None, None)
    paths: set[str] = set()

    def plan() -> Sequence[Change]:
        nonlocal edited
        draft = draft_of(source)
        scan(source, draft)  # An outside edit becomes a revision of its own, and is not put down to this person.
        edited = carry_out(user, draft, edit)
        if shown is not None:
            require_as_shown(shown, what_changes(file_diffs(draft.changes, draft.configs)))
        paths.update(change.path for change in draft.changes)
        paths.update(side.path for side in (edited.before, edited.after) if side)
        return draft.changes

    def record(write: Write) -> None:
        former_address = edit.entry.address if edit.entry else ""
        address = edited.after.address if edited.after else ""
        scan(source, draft_of(source), Authorship(edit.action, user, reason, write, paths, address, former_address))

    write_to_store(source, user, f"config.{edit.action}", edit.target, plan, record, keep_whole=True)
    entries = Entry.objects.select_related("source").filter(source=source)
    if edit.entry:
        return Saved(entries.get(pk=edit.entry.pk), edited.notes)
    assert edited.after
    return Saved(entries.present().get(address=edited.after.address), edited.notes)


def what_changes(files: Sequence[FileDiff]) -> list[object]:
    return [(file.path, file.action, file.changed_lines) for file in files]


def carry_out(user: User, draft: Draft, edit: Edit) -> Edited:
    """Make the edit in a draft, and check it as the agent will."""
    if edit.scaffold:
        return Edited(None, edit.scaffold(draft))
    found = _current(draft, edit.entry, edit) if edit.entry else None
    if edit.restores:
        restore = Restore(draft, edit.restores)
        edited = Edited(found, restore.carry_out(found, edit.changes), restore.notes)
    elif not found:
        edited = Edited(None, editing.create(draft, place_of(draft, edit.kind, edit.place), edit.changes))
    elif edit.deletes:
        editing.delete(draft, found)
        edited = Edited(found, None)
    else:
        edited = Edited(found, editing.update(draft, found, edit.changes))
    check_merged(user, edit.source, draft, edited.before, edited.after)
    return edited


def require_current(entry: Entry, revision: int) -> None:
    entry.refresh_from_db()
    if entry.unreadable:
        raise Conflict(entry.unreadable)
    if entry.revision != revision:
        raise Stale(
            f"{entry} has changed since revision {revision} and is now at {entry.revision}. Nothing was written."
        )


def place_of(draft: Draft, kind: ConfigKind, place_id: str) -> Place:
    """Find the place for a new entry: the one with this id, or without an id the only usual one."""
    places = open_places(draft, kind)
    # A file that was made since the form was opened is a clash of names, and no reason to lose what was typed.
    for place in places if kind.has_names else all_places(draft, kind):
        if place.id == place_id:
            return place
    usual = [each for each in places if not each.dialect.replaces]
    usual = [each for each in usual if each.scope != Scope.LOCAL] or usual
    if not place_id and len(usual) == 1:
        return usual[0]
    for problem in read_configs(draft).problems:
        if problem.path == place_id.partition("|")[0] or not (places or place_id):
            raise Conflict(str(problem))
    if not places:
        raise Invalid("place", "This source has no free place for one.")
    raise Invalid("place", f"Choose one of {', '.join(repr(each.id) for each in places)}.")


def _current(draft: Draft, entry: Entry, edit: Edit) -> Found | None:
    """Find the entry as the person saw it. None if it is gone and the edit brings it back."""
    require_current(entry, edit.revision)
    if entry.gone and edit.restores:
        return None
    if entry.gone:
        raise Stale(f"{entry} is no longer on disk. Restore it from its history.")
    if found := entry_at(draft, entry.address):
        return found
    raise Stale(f"{entry} changed on disk in the meantime. Nothing was written.")
