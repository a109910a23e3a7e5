"""Where crabtalk keeps its configs. `crabtalk_schema` has what they may hold."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from ulid import ULID

from apps.configfiles import front_matter
from apps.configfiles.data import Fields, Unparsable, dig, table
from apps.configfiles.draft import Draft
from apps.configfiles.entries import Configs, Found, Layout, Place
from apps.configfiles.folders import Folders
from apps.configfiles.layouts import SkillFolders, Table, name_in, store_text, with_lf
from apps.configfiles.schema import Scope
from apps.lib.errors import Forbidden, Invalid
from apps.stores.formats.crabtalk.config_schema import (
    AGENT,
    CARRIED_SERVER,
    DEFAULT_AGENT,
    NEWER_AGENT,
    SERVER,
    SETTINGS,
    SKILL,
    models_in,
    valid_id,
)

SETTINGS_FILE = "local/settings.toml"
CONFIG_FILE = "config.toml"


def prompt_path(ulid: str) -> str:
    return f"agents/{ulid}/prompt.md"


def carries_servers(draft: Draft) -> bool | None:
    """Whether a store has the shape of 0.0.22. None if nothing in it tells."""
    settings = draft.data_if_readable(SETTINGS_FILE)
    config = draft.data_if_readable(CONFIG_FILE)
    lists = [dig(agent, ("mcps",)) for agent in table(settings, "agents").values()]
    if "llm" in config or any(servers and _holds_tables(servers) for servers in lists):
        return True
    return False if "mcps" in settings or "provider" in config else None


class Agents(Table):
    """An agent is a table, and a prompt in a folder that is named for its id."""

    def places_in(self, draft: Draft, place: Place) -> list[Place]:
        places = [
            replace(place, dialect=NEWER_AGENT if carries_servers(draft) else AGENT),
            replace(place, dialect=SERVER, layout=NamedServers(), table=("mcps",)),
        ]
        scope = Scope.AGENT if place.scope == Scope.USER else place.scope
        for name in table(draft.data(place.path), "agents"):
            if name.isprintable():
                places.append(
                    Place(CARRIED_SERVER, CarriedServers(), place.path, scope, ("agents", name, "mcps"), name)
                )
        return places

    def read(self, draft: Draft, place: Place, path: str) -> Iterator[Found | Unparsable]:
        for found in super().read(draft, place, path):
            yield replace(found, fields=_agent_fields(draft, found)) if isinstance(found, Found) else found

    def native_id(self, found: Found) -> str:
        return valid_id(found.fields.get("id"))

    def further_files(self, found: Found) -> list[str]:
        return [prompt_path(found.native_id)] if found.native_id else []

    def cautions(self, draft: Draft, old: Fields, new: Found) -> list[str]:
        offered = models_in(draft.data_if_readable(CONFIG_FILE))
        model = new.fields.get("model")
        if offered and model not in offered and model != old.get("model"):
            return [f"No provider in {CONFIG_FILE} offers this model."]
        return []

    def completed(self, draft: Draft, found: Found, fields: Fields) -> Fields:
        """An agent that is new, or was added by hand, gets the id that its prompt's folder needs."""
        given = fields.get("id")
        if found.native_id:
            if given != found.native_id:
                raise Invalid("id", "The id names the prompt's folder, so it cannot be changed.")
            return fields
        ulid = _unused_id(draft, None if given == found.fields.get("id") else given)
        return {"id": ulid} | fields | {"id": ulid}

    def store(self, draft: Draft, found: Found, fields: Fields) -> None:
        ulid = valid_id(fields.get("id"))
        if ulid and (fields["prompt"], ulid) != (found.fields.get("prompt"), found.native_id):
            # Without this folder the daemon's next start moves every prompt away. And the prompt goes before the
            # table, so that a crash in between leaves no agent without one.
            draft.make_folder("local/agents")
            store_text(draft, prompt_path(ulid), fields["prompt"])
        stored = dig(draft.data(found.path), found.at) or {}
        unseen = {key: value for key, value in stored.items() if key not in found.fields or key == "prompt"}
        keys = {key: value for key, value in fields.items() if key != "prompt"}
        super().store(draft, found, keys | unseen)

    def renamed(self, draft: Draft, found: Found, name: str) -> Found:
        if found.name == DEFAULT_AGENT:
            raise Invalid("name", "crabtalk's default agent cannot be renamed.")
        return super().renamed(draft, found, name)

    def remove(self, draft: Draft, found: Found) -> None:
        super().remove(draft, found)
        if found.native_id and found.native_id not in _ids_in_use(draft):
            draft.write(prompt_path(found.native_id), None)
            draft.arrange("folder", f"agents/{found.native_id}", b"", None)


class NamedServers(Table):
    """`[mcps]`, which release 0.0.22 refuses."""

    holds_name = True

    def takes_new(self, draft: Draft, place: Place) -> bool:
        return not carries_servers(draft)


class CarriedServers(Table):
    """The list of servers in an agent's table, which release 0.0.21 refuses."""

    holds_name = True

    def takes_new(self, draft: Draft, place: Place) -> bool:
        return carries_servers(draft) is not False

    def read(self, draft: Draft, place: Place, path: str) -> Iterator[Found]:
        servers = dig(draft.data(path), place.table)
        for index, fields in enumerate(servers if _holds_tables(servers) else ()):
            yield Found(place, str(fields.get("name") or "unnamed"), path, (*place.table, index), fields)

    def blank(self, draft: Draft, place: Place, name: str) -> Found:
        servers = dig(draft.data(place.path), place.table) or []
        if not _holds_tables(servers):
            raise Invalid("place", f"{place.holder} names its servers, so it cannot carry one as well.")
        return Found(place, name, place.path, (*place.table, len(servers)), {})

    def is_taken(self, draft: Draft, wanted: Found, leaving: Found | None) -> bool:
        return False

    def add(self, draft: Draft, blank: Found, fields: Fields) -> None:
        servers = list(dig(draft.data(blank.path), blank.place.table) or [])
        servers.insert(int(blank.at[-1]), fields)
        draft.assign(blank.path, blank.place.table, servers)

    def renamed(self, draft: Draft, found: Found, name: str) -> Found:
        return replace(found, name=name)

    def rename(self, draft: Draft, found: Found, renamed: Found) -> None:
        self.store(draft, found, found.fields | {"name": renamed.name})


class Skills(SkillFolders):
    def read(self, draft: Draft, place: Place, path: str) -> Iterator[Found]:
        if draft.has_mark(path):
            raise Unparsable("it starts with a byte-order mark", 1)
        fields = front_matter.parse(draft.text(path) or "", "body")
        yield Found(place, name_in(fields), path, (), fields)


class ConfigFile(Layout):
    has_names = False

    def takes_new(self, draft: Draft, place: Place) -> bool:
        return draft.content(place.path) is None

    def read(self, draft: Draft, place: Place, path: str) -> Iterator[Found]:
        yield Found(place, path, path, (), draft.data(path))

    def store(self, draft: Draft, found: Found, fields: Fields) -> None:
        draft.assign(found.path, (), fields)

    def remove(self, draft: Draft, found: Found) -> None:
        raise Forbidden("The daemon does not start without its config.toml.")


def _holds_tables(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _agent_fields(draft: Draft, stored: Found) -> Fields:
    """With the prompt, and without the servers that it carries, which are entries of their own."""
    fields = dict(stored.fields)
    if stored.place.dialect is NEWER_AGENT and _holds_tables(fields.get("mcps")):
        del fields["mcps"]
    prompt = draft.text(prompt_path(stored.native_id)) if stored.native_id else ""
    return fields | {"prompt": with_lf(prompt or "")}


def _ids_in_use(draft: Draft) -> set[str]:
    ids = set()
    for path in (SETTINGS_FILE, *_plugin_files(draft.folders)):
        agents = table(draft.data_if_readable(path), "agents")
        ids |= {valid_id(dig(agent, ("id",))) for agent in agents.values()}
    return ids


def _unused_id(draft: Draft, wanted: object) -> str:
    if wanted is None:
        return str(ULID())
    if not (ulid := valid_id(wanted)):
        raise Invalid("id", "Must be a ULID: 26 upper-case letters and digits.")
    if ulid in _ids_in_use(draft):
        raise Invalid("id", "Another agent has this id, and the two would share one prompt.")
    return ulid


def _plugin_files(folders: Folders) -> list[str]:
    paths = folders.children("plugins", folders=False) + folders.children("packages", folders=False)
    return [path for path in paths if path.endswith(".toml")]


def _own_places(folders: Folders) -> list[Place]:
    places = [
        Place(AGENT, Agents(), SETTINGS_FILE, table=("agents",)),
        Place(SETTINGS, ConfigFile(), CONFIG_FILE),
        Place(SKILL, Skills(), "local/skills"),
    ]
    for path in _plugin_files(folders):
        places.append(Place(AGENT, Agents(), path, Scope.PLUGIN, ("agents",), PurePosixPath(path).stem))
    for path in folders.children(".cache/repos", folders=True):
        places.append(Place(SKILL, Skills(), path, Scope.PLUGIN, holder=PurePosixPath(path).name))
    return places


CONFIGS = Configs(
    "crabtalk",
    (AGENT, NEWER_AGENT, SERVER, CARRIED_SERVER, SKILL, SETTINGS),
    _own_places,
    further_files=lambda folders: [f"{folder}/prompt.md" for folder in folders.children("agents", folders=True)],
)
