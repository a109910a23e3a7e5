"""Creating, changing, renaming and deleting entries in a draft, and refusing what their agent would refuse."""

from dataclasses import replace
from typing import Any

from apps.configfiles.data import MAX_DEPTH, Fields, KeyPath, Unparsable, changes_between, dotted, merged, plain, same
from apps.configfiles.draft import Draft
from apps.configfiles.entries import Found, Place
from apps.configfiles.masking import masked, unmasked
from apps.configfiles.reading import entry_at, read_configs
from apps.configfiles.references import mentions
from apps.configfiles.schema import ConfigKind, Dialect, Fault, Level
from apps.lib.errors import Conflict, Forbidden, Invalid

MAX_NAME_BYTES = 200


class NameTaken(Conflict):
    pass


class Rejected(Invalid):
    """Holds every fault at once, so that a form can show each beside its field."""

    def __init__(self, faults: list[Fault]) -> None:
        super().__init__(faults[0].field, faults[0].message)
        self.faults = faults


def create(draft: Draft, place: Place, fields: Fields) -> Found:
    """Write a new entry, and return it. Its `name` is among the fields."""
    name, fields = split_name(place.dialect, None, fields)
    blank = place.layout.blank(draft, place, name or place.path)
    fields = unmasked(merged({}, fields), {})
    if place.layout.holds_name:
        fields = {"name": name} | fields
    created = replace(blank, fields=place.layout.completed(draft, blank, fields))
    if created.kind == ConfigKind.SKILL and created.faults:  # A new skill must meet the standard in full.
        raise Rejected(created.faults)
    check_entry(created, known=[])
    add(draft, created)
    return created


def add(draft: Draft, new: Found) -> None:
    """Write an entry that is not there, without checking its fields."""
    _require_free(draft, new)
    new.layout.add(draft, replace(new, fields={}), new.fields)


def update(draft: Draft, found: Found, changes: Fields) -> Found:
    """Apply a merge patch, and return the result. A mask stands for the secret that is there; `name` renames."""
    require_own(found)
    name, changes = split_name(found.dialect, found.name, changes)
    fields = unmasked(merged(masked(found.fields), changes), found.fields)
    renamed = under_name(draft, found, name)
    if changes_between(found.fields, fields):
        fields = found.layout.completed(draft, found, fields)
        check_entry(with_fields(renamed, fields), known=found.faults)
    return become(draft, found, renamed, fields)


def become(draft: Draft, found: Found, renamed: Found, fields: Fields) -> Found:
    """Give an entry these fields, and the name and path of `renamed`, and have the store's agents follow."""
    if changes_between(found.fields, fields):
        found.layout.store(draft, found, fields)
        found = replace(found, fields=fields)
    if (renamed.name, renamed.path) == (found.name, found.path):
        return found
    _require_free(draft, renamed, leaving=found)
    if renamed.handle != found.handle:
        _follow(draft, found, renamed.handle)
    found = entry_at(draft, found.address) or found  # An agent may have named itself.
    found.layout.rename(draft, found, renamed)
    return with_fields(renamed, found.fields)


def delete(draft: Draft, found: Found) -> None:
    require_own(found)
    _follow(draft, found, None)
    found.layout.remove(draft, found)


def split_name(dialect: Dialect, old_name: str | None, changes: Fields) -> tuple[str, Fields]:
    """Check what a person gave, and return the entry's name and the other changes."""
    check_input(changes)
    if not dialect.kind.has_names:
        return old_name or "", changes
    changes = dict(changes)
    name = changes.pop("name", old_name or "")
    if not isinstance(name, str):
        raise Invalid("name", "Must be text.")
    if name != old_name:
        if not name.isprintable() or len(name.encode()) > MAX_NAME_BYTES:
            raise Invalid("name", f"Use at most {MAX_NAME_BYTES} bytes, and no control characters.")
        if reason := dialect.check_name(name):
            raise Invalid("name", reason)
    return name, changes


def check_input(changes: Fields) -> None:
    """Refuse what no config file can hold."""
    try:
        if not same(plain(changes), changes):
            raise Invalid("fields", "Every number must be finite.")
    except Unparsable:
        raise Invalid("fields", f"Values can be nested at most {MAX_DEPTH} deep.") from None
    _check_characters(changes, ())


def check_entry(found: Found, known: list[Fault]) -> None:
    """Refuse an entry that has errors, or breaks a rule that it is not `known` to have broken before."""
    blocking = []
    for fault in found.faults:
        if fault.level == Level.ERROR or (fault.level == Level.RULE and fault not in known):
            blocking.append(fault)
    if blocking:
        raise Rejected(blocking)


def require_own(found: Found) -> None:
    if reason := found.dialect.why_fixed(found.place.scope):
        raise Forbidden(reason)


def under_name(draft: Draft, found: Found, name: str) -> Found:
    return found if name == found.name else found.layout.renamed(draft, found, name)


def with_fields(found: Found, fields: Fields) -> Found:
    """Return the entry with these fields, in which any `name` key agrees with the entry's name."""
    if found.layout.holds_name and str(fields.get("name", found.name)) != found.name:
        fields = fields | {"name": found.name}
    return replace(found, fields=fields)


def _check_characters(value: Any, path: KeyPath) -> None:
    if isinstance(value, dict):
        for key, item in value.items():
            _check_characters(key, path)
            _check_characters(item, (*path, key))
    elif isinstance(value, list):
        for item in value:
            _check_characters(item, path)
    elif isinstance(value, str) and ("\0" in value or value.encode(errors="replace").decode() != value):
        raise Invalid(dotted(path) or "fields", "This holds a character that cannot be written.")


def _follow(draft: Draft, found: Found, new_name: str | None) -> None:
    """Keep the store's agents in step with a rename or, for None, a delete."""
    peers = [each for each in read_configs(draft).entries if each.dialect.shares_a_reader(found.dialect)]
    for peer in peers:
        if (peer.kind, peer.handle) == (found.kind, found.handle) and peer.address != found.address:
            return  # The name still means something.
    for agent in peers:
        is_deleted = not new_name and agent.address == found.address
        following = mentions(agent.dialect, agent.fields, found.kind, found.handle, new_name)
        if following and not is_deleted and not agent.dialect.why_fixed(agent.place.scope):
            agent.layout.store(draft, agent, agent.fields | {mention.field: mention.value for mention in following})


def _require_free(draft: Draft, wanted: Found, leaving: Found | None = None) -> None:
    rivals = read_configs(draft).by_address
    if leaving:
        rivals.pop(leaving.address, None)
    taken = {(each.place.id, each.name) for each in rivals.values()}
    if wanted.layout.is_taken(draft, wanted, leaving) or (wanted.place.id, wanted.name) in taken:
        if wanted.kind.has_names:
            raise NameTaken(f"{wanted.name} is already in {wanted.place.path}.")
        raise NameTaken(f"{wanted.name} exists already.")
