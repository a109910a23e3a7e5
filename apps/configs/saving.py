"""The one way that a config changes. The editors, the Django admin and the API all make an `Edit` and pass it here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from apps.accounts.models import User
from apps.configfiles import editing
from apps.configfiles.data import Fields
from apps.configfiles.draft import Draft
from apps.configfiles.entries import Found, Place
from apps.configfiles.patches import FileDiff, file_diffs
from apps.configfiles.reading import all_places, open_places, read_configs
from apps.configfiles.schema import Kind, Scope
from apps.configs.layers import check_merged
from apps.configs.models import Action, Entry, Revision
from apps.configs.recording import Authorship
from apps.configs.restoring import Restore
from apps.configs.scan import scan
from apps.core.confirming import require_as_shown
from apps.lib.errors import Conflict, Forbidden, Invalid, NotFound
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
    action: Action
    source: Source
    kind: Kind
    entry: Entry | None = None
    revision: int = 0  # The one that the person saw.
    changes: Fields = field(default_factory=dict)  # A merge patch; `name` is among them for a new name.
    place: str = ""  # For a new entry; may be left out if the source has only one.
    restores: int = 0  # The revision to bring back. The changes are then made to that one.


@dataclass(frozen=True, slots=True)
class Outcome:
    """An edit's entry in a draft. It is None on the side where it does not exist."""

    before: Found | None
    after: Found | None
    notes: list[str] = field(default_factory=list)  # What a restore could not bring back.


class Saved(NamedTuple):
    entry: Entry  # As read back from the disk.
    notes: list[str]


def creation(source: Source, kind: Kind, place: str, name: str, fields: Fields) -> Edit:
    return Edit(Action.CREATE, source, kind, changes=fields | {"name": name} if name else fields, place=place)


def change(entry: Entry, revision: int, changes: Fields, action: Action | None = None) -> Edit:
    is_rename = entry.has_name and changes.get("name", entry.name) != entry.name
    action = action or (Action.RENAME if is_rename else Action.EDIT)
    return Edit(action, entry.source, Kind(entry.kind), entry, revision, changes, entry.place)


def deletion(entry: Entry, revision: int) -> Edit:
    return change(entry, revision, {}, Action.DELETE)


def restoration(entry: Entry, revision: int, number: int, changes: Fields | None = None) -> Edit:
    wanted = revision_of(entry, number)
    return Edit(
        Action.RESTORE, entry.source, Kind(entry.kind), entry, revision, changes or {}, entry.place, wanted.number
    )


def revision_of(entry: Entry, number: int) -> Revision:
    if not 0 < number <= entry.revision:
        raise NotFound(f"{entry} has no revision {number}.")
    return entry.revisions.select_related("author").get(number=number)


def why_not_writable(source: Source, user: User, entry: Entry | None = None) -> str:
    """Empty if this person may change it."""
    if entry and entry.why_fixed:
        return entry.why_fixed
    if not user.is_admin and not source.machine:
        return "Only an admin can change configs, since they decide what runs on a machine."
    return why_read_only(source, user)


def save(user: User, edit: Edit, reason: str = "", shown: str | None = None) -> Saved:
    """Write the edit. `shown` is the fingerprint of the preview that the person saw, if there was one."""
    if refusal := why_not_writable(edit.source, user, edit.entry):
        raise Forbidden(refusal)
    notes: list[str] = []

    def operation(draft: Draft) -> str:
        outcome = carry_out(user, draft, edit)
        if shown is not None:
            require_as_shown(shown, what_changes(file_diffs(draft.changes)))
        notes[:] = outcome.notes
        return outcome.after.address if outcome.after else ""

    target = f"{edit.kind} {edit.entry or safe_text(str(edit.changes.get('name', edit.place)))}"
    address = write(edit.source, user, edit.action, target, reason, operation, edit.entry)
    entries = Entry.objects.select_related("source").filter(source=edit.source)
    return Saved(entries.get(pk=edit.entry.pk) if edit.entry else entries.present().get(address=address), notes)


def what_changes(files: Sequence[FileDiff]) -> list[object]:
    return [(file.path, file.action, file.changed_lines) for file in files]


def write(
    source: Source,
    user: User,
    action: Action,
    target: str,
    reason: str,
    operation: Callable[[Draft], str],
    entry: Entry | None = None,
) -> str:
    """Run an operation on the files as they are now, and record what it did. It returns its entry's address."""
    if len(reason) > MAX_REASON_LENGTH:
        raise Invalid("reason", f"Use at most {MAX_REASON_LENGTH} characters.")
    reason = safe_text(reason.encode(errors="replace").decode()).strip()
    addresses: list[str] = []
    paths: set[str] = set()

    def plan() -> Sequence[Change]:
        draft = Draft(source.format.configs, source.root)
        scan(source, draft)  # An outside edit becomes a revision of its own, and is not put down to this person.
        addresses.append(operation(draft))
        paths.update([each.path for each in draft.changes], [addresses[-1].partition("\n")[0]])
        return draft.changes

    def record(written: Write) -> None:
        touched = paths | ({entry.path} if entry else set())
        by = Authorship(action, user, reason, written, touched, addresses[-1], entry.address if entry else "")
        scan(source, Draft(source.format.configs, source.root), by)

    write_to_store(source, user, f"config.{action}", target, plan, record, keep_whole=True)
    return addresses[-1]


def carry_out(user: User, draft: Draft, edit: Edit) -> Outcome:
    """Make the edit in a draft, and check it as the agent will."""
    if edit.entry:
        outcome = _change(draft, edit, edit.entry)
    else:
        created = _create(draft, edit)
        outcome = Outcome(None, created)
    check_merged(user, edit.source, draft, outcome.before, outcome.after)
    return outcome


def require_current(entry: Entry, revision: int) -> None:
    entry.refresh_from_db()
    if entry.unreadable:
        raise Conflict(entry.unreadable)
    if entry.revision != revision:
        raise Stale(
            f"{entry} has changed since revision {revision} and is now at {entry.revision}. Nothing was written."
        )


def place_of(draft: Draft, kind: Kind, place_id: str) -> Place:
    places = open_places(draft, kind)
    # A file that was made since the form was opened is a clash of names, and no reason to lose what was typed.
    files = [each for each in all_places(draft, kind) if not each.layout.has_names]
    if place := next((each for each in places + files if each.id == place_id), None):
        return place
    usual = [each for each in places if not each.dialect.replaces]
    usual = [each for each in usual if each.scope != Scope.LOCAL] or usual
    if not place_id and len(usual) == 1:
        return usual[0]
    for problem in read_configs(draft).problems:
        if problem.path == place_id.partition("|")[0] or not (places or place_id):
            raise Conflict(str(problem))
    choices = ", ".join(repr(each.id) for each in places)
    raise Invalid("place", f"Choose one of {choices}." if places else "This source has no free place for one.")


def _create(draft: Draft, edit: Edit) -> Found:
    place = place_of(draft, edit.kind, edit.place)
    fields = dict(edit.changes)
    name = fields.pop("name", "") if place.layout.has_names else place.path
    if not isinstance(name, str):
        raise Invalid("name", "Must be text.")
    return editing.create(draft, place, name, fields)


def _change(draft: Draft, edit: Edit, entry: Entry) -> Outcome:
    require_current(entry, edit.revision)
    if entry.gone and not edit.restores:
        raise Stale(f"{entry} is no longer on disk. Restore it from its history.")
    found = None if entry.gone else read_configs(draft).at(entry.address)
    if not found and not entry.gone:
        raise Stale(f"{entry} changed on disk in the meantime. Nothing was written.")
    if edit.restores or not found:
        restore = Restore(draft, entry, revision_of(entry, edit.restores))
        return Outcome(found, restore.carry_out(found, edit.changes), restore.notes)
    if edit.action == Action.DELETE:
        editing.delete(draft, found)
        return Outcome(found, None)
    return Outcome(found, editing.update(draft, found, edit.changes))
