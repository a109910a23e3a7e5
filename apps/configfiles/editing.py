"""Creating, changing, renaming and deleting entries, as edits of a draft. Each returns the entry as it will be."""

from dataclasses import replace

from apps.configfiles.data import Fields, changes_between, merged
from apps.configfiles.draft import Draft
from apps.configfiles.entries import Found, Place, why_fixed
from apps.configfiles.masking import masked, unmasked
from apps.configfiles.reading import read_configs
from apps.configfiles.references import mentions
from apps.configfiles.validation import check_entry, check_input, check_name
from apps.lib.errors import Conflict, Forbidden, Invalid


class NameTaken(Conflict):
    pass


def create(draft: Draft, place: Place, name: str, fields: Fields) -> Found:
    check_input(fields)
    if place.layout.has_names:
        check_name(place.dialect, name)
    blank = place.layout.blank(draft, place, name)
    fields = unmasked(merged({}, fields), {})
    if place.layout.holds_name:
        fields = {"name": name} | fields | {"name": name}
    created = replace(blank, fields=place.layout.completed(draft, blank, fields))
    check_entry(created, known=None)
    return add(draft, created)


def add(draft: Draft, new: Found) -> Found:
    """Write an entry that is not there, without checking its fields."""
    _require_free(draft, new)
    new.layout.add(draft, replace(new, fields={}), new.fields)
    return new


def update(draft: Draft, found: Found, changes: Fields) -> Found:
    """`changes` is a merge patch, in which a mask stands for the secret that is there. A new `name` renames."""
    require_own(found)
    check_input(changes)
    changes = dict(changes)
    name = changes.pop("name", found.name) if found.layout.has_names else found.name
    if not isinstance(name, str):
        raise Invalid("name", "Must be text.")
    fields = unmasked(merged(masked(found.fields), changes), found.fields)
    if name != found.name:
        check_name(found.place.dialect, name)
    renamed = found.layout.renamed(draft, found, name) if name != found.name else found
    if changes_between(found.fields, fields):
        fields = found.layout.completed(draft, found, fields)
        check_entry(with_name(replace(renamed, fields=fields)), known=found.faults)
        found.layout.store(draft, found, fields)
        found = replace(found, fields=fields)
    return rename(draft, found, renamed) if name != found.name else found


def rename(draft: Draft, found: Found, renamed: Found) -> Found:
    """Give an entry the name and the path of `renamed`, and have the store's agents follow."""
    _require_free(draft, renamed, leaving=found)
    if renamed.handle != found.handle:
        _follow(draft, found, renamed.handle)
    found = read_configs(draft).at(found.address) or found  # An agent may have named itself.
    found.layout.rename(draft, found, renamed)
    return with_name(replace(renamed, fields=found.fields))


def delete(draft: Draft, found: Found) -> None:
    require_own(found)
    _follow(draft, found, None)
    found.layout.remove(draft, found)


def require_own(found: Found) -> None:
    if reason := why_fixed(found.place.dialect, found.place.scope):
        raise Forbidden(reason)


def with_name(found: Found) -> Found:
    """The entry with its name among its keys, if it has such a key."""
    if found.layout.holds_name and str(found.fields.get("name", found.name)) != found.name:
        return replace(found, fields=found.fields | {"name": found.name})
    return found


def _follow(draft: Draft, found: Found, new_name: str | None) -> None:
    """Keep the store's agents in step with a rename or delete."""
    tools = set(found.place.dialect.tools)
    peers = [each for each in read_configs(draft).entries if tools & set(each.place.dialect.tools)]
    others = [each for each in peers if each.address != found.address]
    if any((each.kind, each.handle) == (found.kind, found.handle) for each in others):
        return  # The name still means something.
    for agent in peers if new_name else others:
        following = mentions(agent.place.dialect, agent.fields, found.kind, found.handle, new_name)
        if following and not why_fixed(agent.place.dialect, agent.place.scope):
            agent.layout.store(draft, agent, agent.fields | {mention.field: mention.value for mention in following})


def _require_free(draft: Draft, wanted: Found, leaving: Found | None = None) -> None:
    rivals = [each for each in read_configs(draft).entries if not leaving or each.address != leaving.address]
    has_namesake = any((each.place.id, each.name) == (wanted.place.id, wanted.name) for each in rivals)
    if wanted.layout.is_taken(draft, wanted, leaving) or has_namesake:
        where = f"is already in {wanted.place.path}" if wanted.layout.has_names else "exists already"
        raise NameTaken(f"{wanted.name} {where}.")
