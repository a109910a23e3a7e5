"""The one way that a config changes. The editors, the Django admin and the API all make an `Edit` and pass it here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from apps.accounts.models import User
from apps.configs.models import Action, Entry, Revision
from apps.configs.recording import Authorship
from apps.configs.scan import scan
from apps.sources.access import why_read_only
from apps.sources.kept import Kept
from apps.sources.models import Source, Write
from apps.sources.writes import changes_of, write_to_store
from apps.stores.configs import editing
from apps.stores.configs.data import Fields, changes_between, merged
from apps.stores.configs.draft import Draft
from apps.stores.configs.masking import unmasked
from apps.stores.configs.patches import MaskedDraft
from apps.stores.configs.places import Place
from apps.stores.configs.reading import open_places, read_configs
from apps.stores.configs.schema import Kind, Scope
from apps.stores.errors import Conflict, Forbidden, Invalid, NotFound
from apps.stores.text import safe_text
from apps.stores.writing import Change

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


def creation(source: Source, kind: Kind, place: str, name: str, fields: Fields) -> Edit:
    return Edit(Action.CREATE, source, kind, changes=fields | {"name": name} if name else fields, place=place)


def change(entry: Entry, revision: int, changes: Fields, action: Action | None = None) -> Edit:
    is_rename = entry.has_name and changes.get("name", entry.name) != entry.name
    action = action or (Action.RENAME if is_rename else Action.EDIT)
    return Edit(action, entry.source, Kind(entry.kind), entry, revision, changes, entry.place)


def deletion(entry: Entry, revision: int) -> Edit:
    return change(entry, revision, {}, Action.DELETE)


def restoration(entry: Entry, revision: int, wanted: Revision) -> Edit:
    """A secret keeps its present value, since history holds none."""
    changes = changes_between(entry.fields, wanted.fields)
    if entry.native_id:
        changes.pop("id", None)
    return change(entry, revision, changes | ({"name": wanted.name} if entry.has_name else {}), Action.RESTORE)


def revision_of(entry: Entry, number: int) -> Revision:
    if not 0 < number <= entry.revision:
        raise NotFound(f"{entry} has no revision {number}.")
    return entry.revisions.select_related("author").get(number=number)


def why_not_writable(source: Source, user: User, entry: Entry | None = None) -> str:
    """Empty if this person may change it."""
    if entry and entry.scope == Scope.PLUGIN:
        return editing.PLUGIN_IS_READ_ONLY
    if not user.is_admin and not source.machine:
        return "Only an admin can change configs, since they decide what runs on a machine."
    return why_read_only(source, user)


def save(user: User, edit: Edit, reason: str = "") -> Entry:
    """Write the edit, and return its entry as read back from the disk."""
    if refusal := why_not_writable(edit.source, user, edit.entry):
        raise Forbidden(refusal)
    target = f"{edit.kind} {edit.entry or safe_text(str(edit.changes.get('name', edit.place)))}"
    address = write(edit.source, user, edit.action, target, reason, lambda draft: carry_out(draft, edit), edit.entry)
    entries = Entry.objects.select_related("source").filter(source=edit.source)
    return entries.get(pk=edit.entry.pk) if edit.entry else entries.present().get(address=address)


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
        draft = Draft(source.kind, source.root)
        scan(source, draft)  # An outside edit becomes a revision of its own, and is not put down to this person.
        addresses.append(operation(draft))
        paths.update([each.path for each in draft.changes], [addresses[-1].partition("\n")[0]])
        return draft.changes

    def record(written: Write) -> None:
        touched = paths | ({entry.path} if entry else set())
        by = Authorship(action, user, reason, written, touched, addresses[-1], entry.address if entry else "")
        scan(source, Draft(source.kind, source.root), by)

    write_to_store(source, user, f"config.{action}", target, plan, record, keep_whole=True)
    return addresses[-1]


def carry_out(draft: Draft, edit: Edit) -> str:
    """Make the edit in a draft, and return the entry's address there."""
    if not (entry := edit.entry):
        return _create(draft, edit, edit.changes)
    require_current(entry, edit.revision)
    if entry.gone:
        if edit.action != Action.RESTORE:
            raise Stale(f"{entry} is no longer on disk. Restore it from its history.")
        fields = merged(entry.fields, edit.changes)
        fields = fields if isinstance(draft, MaskedDraft) else unmasked(fields, _fields_before_deletion(entry))
        return _create(draft, edit, {"name": entry.name} | fields if entry.has_name else fields, entry.path)
    if not (found := read_configs(draft).at(entry.address)):
        raise Stale(f"{entry} changed on disk in the meantime. Nothing was written.")
    if edit.action == Action.DELETE:
        editing.delete(draft, found)
        return ""
    return editing.update(draft, found, edit.changes)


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
    if place := next((each for each in places if each.id == place_id), None):
        return place
    if places and not place_id and (len(places) == 1 or places[1].scope == Scope.LOCAL):
        return places[0]
    for problem in read_configs(draft).problems:
        if problem.path == place_id.partition("|")[0] or not (places or place_id):
            raise Conflict(str(problem))
    choices = ", ".join(repr(each.id) for each in places)
    raise Invalid("place", f"Choose one of {choices}." if places else "This source has no free place for one.")


def _create(draft: Draft, edit: Edit, fields: Fields, path: str = "") -> str:
    place, fields = place_of(draft, edit.kind, edit.place), dict(fields)
    name = fields.pop("name", "") if place.table or place.is_folder else place.path
    if not isinstance(name, str):
        raise Invalid("name", "Must be text.")
    return editing.create(draft, place, name, fields, path)


class _Earlier(Draft):
    """The files as they were before a write."""

    def __init__(self, kind: str, root: Path, changes: Sequence[Kept]) -> None:
        super().__init__(kind, root)
        self._before |= {each.path: each.old_bytes() for each in changes if each.form == "file"}


def _fields_before_deletion(entry: Entry) -> Fields:
    """The old bytes that were kept of a delete still hold the entry's secrets."""
    written = revision_of(entry, entry.revision).write
    earlier = _Earlier(entry.source.kind, entry.source.root, changes_of(written) if written else [])
    found = read_configs(earlier).at(entry.address)
    return found.fields if found else {}
