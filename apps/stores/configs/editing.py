"""Creating, changing, renaming and deleting entries, as edits of a draft. Each returns the entry's address."""

import os
from dataclasses import replace
from pathlib import PurePosixPath

from ulid import ULID

from apps.stores.configs import crabtalk_schema as crabtalk
from apps.stores.configs import front_matter, jsonc, toml
from apps.stores.configs.data import Fields, changes_between, dig, merged
from apps.stores.configs.documents import SKILL_FILE
from apps.stores.configs.draft import Draft
from apps.stores.configs.masking import masked, unmasked
from apps.stores.configs.places import Place
from apps.stores.configs.reading import Found, prompt_path, read_configs
from apps.stores.configs.references import mentions
from apps.stores.configs.schema import Kind, Scope
from apps.stores.configs.spans import newline_of, retext
from apps.stores.configs.syntax import verified
from apps.stores.configs.validation import check_fields, check_input, check_name
from apps.stores.errors import Conflict, Forbidden, Invalid

PLUGIN_IS_READ_ONLY = "It belongs to a plugin, and an update of the plugin would undo any change."


class NameTaken(Conflict):
    pass


def create(draft: Draft, place: Place, name: str, fields: Fields, path: str = "") -> str:
    """`path` is the file that a deleted entry had, to which it returns."""
    check_input(fields)
    is_restored, dialect = bool(path), place.dialect
    if place.table or place.is_folder:
        check_name(dialect, name)
    fields = unmasked(merged({}, fields), {})
    if dialect.kind == Kind.SKILL:  # An empty list needs brackets, which strict readers refuse.
        fields = {key: value for key, value in fields.items() if value not in ([], {})}
    if _holds_name(place):
        fields = {"name": name} | {key: value for key, value in fields.items() if key != "name"}
    if dialect.kind == Kind.AGENT and place.table:
        fields = {"id": _unused_id(draft, fields.get("id"))} | {k: v for k, v in fields.items() if k != "id"}
    found = _blank(draft, place, name, path or _path_for(place, name))
    check_fields(dialect, found.handle, fields, dialect.faults(found.handle, fields) if is_restored else None)
    _require_free(draft, found)
    _store(draft, found, fields)
    return found.address


def update(draft: Draft, found: Found, changes: Fields) -> str:
    """`changes` is a merge patch, in which a mask stands for the secret that is there. A new `name` renames."""
    _require_own(found)
    check_input(changes)
    changes = dict(changes)
    name = changes.pop("name", found.name) if found.place.table or found.place.is_folder else found.name
    if not isinstance(name, str):
        raise Invalid("name", "Must be text.")
    fields = unmasked(merged(masked(found.fields), changes), found.fields)
    if changes_between(found.fields, fields):
        fields = _with_id(draft, found, fields)
        check_fields(found.place.dialect, found.handle, fields, found.faults)
        _store(draft, found, fields)
        found = replace(found, fields=fields)
    return found.address if name == found.name else _rename(draft, found, name)


def delete(draft: Draft, found: Found) -> None:
    """A skill's other files stay, and so does the shared copy of a linked one."""
    _require_own(found)
    others = _follow(draft, found, None)
    folder = str(PurePosixPath(found.path).parent)
    if found.at:
        draft.assign(found.path, found.at, None)
    elif found.kind == Kind.SETTINGS:
        raise Forbidden("The daemon does not start without its config.toml.")
    elif found.kind == Kind.SKILL and os.path.islink(draft.root / folder):
        draft.arrange("link", folder, os.fsencode(os.readlink(draft.root / folder)), None)
    elif os.path.islink(draft.root / found.path):
        draft.arrange("link", found.path, os.fsencode(os.readlink(draft.root / found.path)), None)
    else:
        draft.write(found.path, None)
        if found.kind == Kind.SKILL:
            draft.arrange("folder", folder, b"", None)
    if found.native_id and all(other.native_id != found.native_id for other in others):
        draft.write(prompt_path(found.native_id), None)
        draft.arrange("folder", f"agents/{found.native_id}", b"", None)


def _rename(draft: Draft, found: Found, name: str) -> str:
    place, path = found.place, found.path
    check_name(place.dialect, name)
    if found.kind == Kind.AGENT and place.table and found.name == crabtalk.DEFAULT_AGENT:
        raise Invalid("name", "crabtalk's default agent cannot be renamed.")
    moves = found.kind == Kind.SKILL and name != found.handle
    if moves and os.path.islink((draft.root / path).parent):
        raise Invalid("name", "This skill is a link to a shared copy. Rename it where that copy is.")
    renamed = replace(found, name=name, path=_path_for(place, name) if moves else path)
    _require_free(draft, renamed, leaving=found)
    _follow(draft, found, name)
    found = read_configs(draft).at(found.address) or found  # An agent may have named itself.
    if _holds_name(place) and ("name" in found.fields or not place.table or place.dialect is crabtalk.CARRIED_SERVER):
        _store(draft, found, found.fields | {"name": name})
    if place.table and place.dialect is not crabtalk.CARRIED_SERVER:
        _rename_key(draft, found, name)
    if moves:
        draft.arrange("move", str(PurePosixPath(path).parent), found.handle.encode(), name.encode())
    return renamed.address


def _rename_key(draft: Draft, found: Found, name: str) -> None:
    syntax = toml if found.path.endswith(".toml") else jsonc
    before = draft.text(found.path) or ""
    expected = syntax.parse(before)
    members = dig(expected, found.place.table)
    members[name] = members.pop(found.name)
    after = syntax.rename(before, (*found.place.table, found.name), name)
    draft.write(found.path, verified(syntax, after, expected, found.at))


def _follow(draft: Draft, found: Found, new_name: str | None) -> list[Found]:
    """Keep the store's agents in step with a rename or delete, and return the other entries."""
    others = [each for each in read_configs(draft).entries if each.address != found.address or new_name]
    tools = set(found.place.dialect.tools)
    peers = [each for each in others if tools & set(each.place.dialect.tools)]
    if any((each.kind, each.handle) == (found.kind, found.handle) and each.address != found.address for each in peers):
        return others  # The name still means something.
    for agent in peers:
        following = mentions(agent.place.dialect, agent.fields, found.kind, found.handle, new_name)
        if following and agent.place.scope != Scope.PLUGIN:
            _store(draft, agent, agent.fields | {mention.field: mention.value for mention in following})
    return others


def _store(draft: Draft, found: Found, fields: Fields) -> None:
    """Write the keys in which `fields` differ from the entry's."""
    body = found.place.dialect.body
    if found.kind == Kind.INSTRUCTIONS:
        _store_text(draft, found.path, fields.get(body, ""))
    elif found.place.is_folder:
        text = draft.text(found.path) or ""
        if not text.lstrip().startswith("---"):
            text = front_matter.EMPTY.replace("\n", newline_of(text)) + text
        draft.write(found.path, front_matter.edit(text, body, fields | {body: _with_lf(fields.get(body, ""))}))
    else:
        _store_table(draft, found, fields)


def _store_table(draft: Draft, found: Found, fields: Fields) -> None:
    body, stored = found.place.dialect.body, dig(draft.data(found.path), found.at)
    if body and (ulid := crabtalk.valid_id(fields.get("id"))) and (fields[body], ulid) != _prompt_of(found):
        # Without this folder the daemon's next start moves every prompt away. And the prompt goes before the
        # table, so that a crash in between leaves no agent without one.
        draft.make_folder("local/agents")
        _store_text(draft, prompt_path(ulid), fields[body])
    unseen = {key: value for key, value in (stored or {}).items() if key not in found.fields or key == body}
    table = {key: value for key, value in fields.items() if key != body or not body}
    if stored is None and found.place.dialect is crabtalk.CARRIED_SERVER:
        draft.assign(found.path, found.at[:-1], [*(dig(draft.data(found.path), found.at[:-1]) or []), table])
    else:
        draft.assign(found.path, found.at, table | unseen)


def _prompt_of(found: Found) -> tuple[object, str]:
    return found.fields.get("prompt"), found.native_id


def _store_text(draft: Draft, path: str, new: str) -> None:
    old = draft.text(path) or ""
    draft.write(path, retext(old, _with_lf(new), newline_of(old)))


def _with_lf(text: str) -> str:
    return text.replace("\r\n", "\n")


def _blank(draft: Draft, place: Place, name: str, path: str) -> Found:
    if place.dialect is not crabtalk.CARRIED_SERVER:
        return Found(place, name, path, (*place.table, name) if place.table else (), {})
    carried = dig(draft.data(path), place.table) or []
    if not isinstance(carried, list) or not all(isinstance(each, dict) for each in carried):
        raise Invalid("place", f"{place.holder} names its servers, so it cannot carry one as well.")
    return Found(place, name, path, (*place.table, len(carried)), {})


def _path_for(place: Place, name: str) -> str:
    if not place.is_folder:
        return place.path
    return f"{place.path}/{name}/{SKILL_FILE}" if place.dialect.kind == Kind.SKILL else f"{place.path}/{name}.md"


def _holds_name(place: Place) -> bool:
    return place.is_folder or place.dialect in (crabtalk.SERVER, crabtalk.CARRIED_SERVER)


def _require_own(found: Found) -> None:
    if found.place.scope == Scope.PLUGIN:
        raise Forbidden(PLUGIN_IS_READ_ONLY)


def _require_free(draft: Draft, wanted: Found, leaving: Found | None = None) -> None:
    place = wanted.place
    rivals = [each for each in read_configs(draft).entries if not leaving or each.address != leaving.address]
    is_taken = any((each.place, each.name) == (place, wanted.name) for each in rivals)
    if place.table:
        members = dig(draft.data(place.path), place.table)
        if place.dialect is not crabtalk.CARRIED_SERVER and not isinstance(members, dict | None):
            raise Invalid("place", f"In {place.path}, {place.table[-1]} is not a table.")
        is_taken |= isinstance(members, dict) and wanted.name in members
    elif not leaving:
        is_taken |= os.path.lexists(draft.root / wanted.path)
    elif wanted.path != leaving.path:
        is_taken |= os.path.lexists((draft.root / wanted.path).parent)
    if is_taken:
        raise NameTaken(f"{wanted.name} is already in {place.path}.")


def _with_id(draft: Draft, found: Found, fields: Fields) -> Fields:
    """A crabtalk agent that was added by hand gets the id that its prompt's folder needs."""
    if found.kind != Kind.AGENT or not found.at:
        return fields
    if not found.native_id:
        given = fields.get("id")
        return fields | {"id": _unused_id(draft, None if given == found.fields.get("id") else given)}
    if fields.get("id") != found.native_id:
        raise Invalid("id", "The id names the prompt's folder, so it cannot be changed.")
    return fields


def _unused_id(draft: Draft, wanted: object) -> str:
    if wanted is None:
        return str(ULID())
    if not (ulid := crabtalk.valid_id(wanted)):
        raise Invalid("id", "Must be a ULID: 26 upper-case letters and digits.")
    if any(each.native_id == ulid for each in read_configs(draft).entries):
        raise Invalid("id", "Another agent has this id, and the two would share one prompt.")
    return ulid
