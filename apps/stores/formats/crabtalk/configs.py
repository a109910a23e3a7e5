"""Where crabtalk keeps its configs. `config_schema` has what they may hold."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from ulid import ULID

from apps.configfiles import editing, front_matter
from apps.configfiles.data import Fields, Unparsable, dig, table, without
from apps.configfiles.draft import Draft
from apps.configfiles.entries import Found, Layout, Place, Scaffold
from apps.configfiles.folders import Folders
from apps.configfiles.layouts import SkillFolders, Table, name_in, store_text
from apps.configfiles.reading import open_places, read_configs
from apps.configfiles.schema import ConfigKind, Scope
from apps.configfiles.spans import with_lf
from apps.lib.decoding import has_mark
from apps.lib.errors import Forbidden, Invalid
from apps.stores.agent_configs import AgentConfigs
from apps.stores.formats.crabtalk import config_schema as schema
from apps.stores.formats.crabtalk.config_schema import DEFAULT_AGENT, valid_id

SETTINGS_FILE = "local/settings.toml"
CONFIG_FILE = "config.toml"
DEFAULT_PROMPT = "You are crab, a careful assistant. Use your tools to check facts, and say so when you are unsure.\n"


def prompt_path(ulid: str) -> str:
    return f"agents/{ulid}/prompt.md"


def carries_servers(draft: Draft) -> bool | None:
    """Whether a store has the shape of 0.0.22. None if nothing in it tells."""
    settings = draft.data_if_readable(SETTINGS_FILE)
    config = draft.data_if_readable(CONFIG_FILE)
    lists = [dig(agent, ("mcps",)) for agent in table(settings, "agents").values()]
    if "llm" in config or any(servers and _holds_tables(servers) for servers in lists):
        return True
    if "mcps" in settings or "provider" in config:
        return False
    return None


class Agents(Table):
    """An agent is a table, and a prompt in a folder that is named for its id."""

    def places_in(self, draft: Draft, place: Place) -> list[Place]:
        places = [
            replace(place, dialect=schema.NEWER_AGENT if carries_servers(draft) else schema.AGENT),
            replace(place, dialect=schema.SERVER, layout=NamedServers(), table=("mcps",)),
        ]
        scope = Scope.AGENT if place.scope == Scope.USER else place.scope
        for name in table(draft.data(place.path), "agents"):
            if name.isprintable():
                at = ("agents", name, "mcps")
                places.append(Place(schema.CARRIED_SERVER, CarriedServers(), place.path, scope, at, holder=name))
        return places

    def read(self, draft: Draft, place: Place, path: str) -> Iterator[Found | Unparsable]:
        for found in super().read(draft, place, path):
            if isinstance(found, Found):
                found = replace(found, fields=_agent_fields(draft, found))
            yield found

    def further_files(self, found: Found) -> list[str]:
        return [prompt_path(found.native_id)] if found.native_id else []

    def cautions(self, draft: Draft, old: Fields, new: Found) -> list[str]:
        offered = schema.models_in(draft.data_if_readable(CONFIG_FILE))
        model = new.fields.get("model")
        if offered and model not in offered and model != old.get("model"):
            return [f"No provider in {CONFIG_FILE} offers this model."]
        return []

    def completed(self, draft: Draft, found: Found, fields: Fields) -> Fields:
        """Give an agent that is new, or was added by hand, the id that its prompt's folder needs."""
        given = fields.get("id")
        if found.native_id:
            if given != found.native_id:
                raise Invalid("id", "The id names the prompt's folder, so it cannot be changed.")
            return fields
        if given in (None, found.fields.get("id")):
            given = str(ULID())
        elif not valid_id(given):
            raise Invalid("id", "Must be a ULID: 26 upper-case letters and digits.")
        elif given in _ids_in_use(draft):
            raise Invalid("id", "Another agent has this id, and the two would share one prompt.")
        return {"id": given} | without(fields, "id")

    def store(self, draft: Draft, found: Found, fields: Fields) -> None:
        ulid = valid_id(fields.get("id"))
        if ulid and (fields["prompt"], ulid) != (found.fields.get("prompt"), found.native_id):
            # Without this folder the daemon's next start moves every prompt away. And the prompt goes before the
            # table, so that a crash in between leaves no agent without one.
            draft.make_folder("local/agents")
            store_text(draft, prompt_path(ulid), fields["prompt"])
        stored = dig(draft.data(found.path), found.at) or {}
        seen = found.fields.keys() - {"prompt"}  # The prompt is the file's, and not a key of the table.
        unseen = without(stored, *seen)
        super().store(draft, found, without(fields, "prompt") | unseen)

    def renamed(self, draft: Draft, found: Found, name: str) -> Found:
        if found.name == DEFAULT_AGENT:
            raise Invalid("name", "crabtalk's default agent cannot be renamed.")
        return super().renamed(draft, found, name)

    def remove(self, draft: Draft, found: Found) -> None:
        super().remove(draft, found)
        if found.native_id and found.native_id not in _ids_in_use(draft):
            draft.write_bytes(prompt_path(found.native_id), None)
            draft.arrange("folder", f"agents/{found.native_id}", b"", None)


class NamedServers(Table):
    """`[mcps]`, which release 0.0.22 refuses."""

    holds_name = True

    def takes_new(self, draft: Draft, place: Place) -> bool:
        return not carries_servers(draft)


class CarriedServers(Layout):
    """The list of servers in an agent's table, which release 0.0.21 refuses."""

    holds_name = True

    def takes_new(self, draft: Draft, place: Place) -> bool:
        return carries_servers(draft) is not False

    def read(self, draft: Draft, place: Place, path: str) -> Iterator[Found]:
        servers = dig(draft.data(path), place.table)
        if _holds_tables(servers):
            for index, fields in enumerate(servers):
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


class Skills(SkillFolders):
    def read(self, draft: Draft, place: Place, path: str) -> Iterator[Found]:
        if has_mark(draft.content(path) or b""):
            raise Unparsable("it starts with a byte-order mark", 1)
        fields = front_matter.parse(draft.text(path), "body")
        yield Found(place, name_in(fields), path, (), fields)


class ConfigFile(Layout):
    def remove(self, draft: Draft, found: Found) -> None:
        raise Forbidden("The daemon does not start without its config.toml.")


def _holds_tables(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _agent_fields(draft: Draft, stored: Found) -> Fields:
    """Return an agent's keys with its prompt, and without the servers that it carries, which are entries too."""
    fields = stored.fields | {"prompt": ""}
    if stored.dialect is schema.NEWER_AGENT and _holds_tables(fields.get("mcps")):
        del fields["mcps"]
    if stored.native_id:
        fields["prompt"] = with_lf(draft.text(prompt_path(stored.native_id)))
    return fields


def _ids_in_use(draft: Draft) -> Iterator[str]:
    for path in (SETTINGS_FILE, *_plugin_files(draft.folders)):
        for agent in table(draft.data_if_readable(path), "agents").values():
            yield valid_id(dig(agent, ("id",)))


def _plugin_files(folders: Folders) -> Iterator[str]:
    for folder in ("plugins", "packages"):
        yield from folders.children(folder, folders=False, ending=".toml")


def own_entries(draft: Draft, kind: ConfigKind) -> list[Found]:
    """List the agents or servers that belong to no plugin, by name."""
    draft.data(SETTINGS_FILE)  # A file that does not parse is an error, not an empty list.
    entries = [each for each in read_configs(draft).entries if each.kind == kind and each.place.scope != Scope.PLUGIN]
    return sorted(entries, key=lambda found: found.name)


def _check_model(model: str) -> None:
    if not model.strip() or not model.isprintable():
        raise Invalid("model", "Name a model. The daemon skips an agent that has none.")


def scaffold(draft: Draft, model: str) -> Found:
    """Make the store's folders, and the default agent if there is no agent at all. Returns the first agent."""
    _check_model(model)
    for folder in ("local/agents", "local/skills", "sessions"):
        draft.make_folder(folder)
    if agents := own_entries(draft, ConfigKind.AGENT):
        return agents[0]
    fields = {"name": DEFAULT_AGENT, "model": model.strip(), "prompt": DEFAULT_PROMPT}
    return editing.create(draft, open_places(draft, ConfigKind.AGENT)[0], fields)


class CrabtalkConfigs(AgentConfigs):
    dialects = (schema.AGENT, schema.NEWER_AGENT, schema.SERVER, schema.CARRIED_SERVER, schema.SKILL, schema.SETTINGS)
    skill_context = "Skill: "
    scaffold = Scaffold(
        folder="~/.crabtalk",
        model_help="For the default agent, crab. It should be one that config.toml offers.",
        next_step="The daemon also needs a config.toml, under Settings.",
        check_model=_check_model,
        make=scaffold,
    )

    def places(self, folders: Folders) -> list[Place]:
        places = [
            Place(schema.AGENT, Agents(), SETTINGS_FILE, table=("agents",)),
            Place(schema.SETTINGS, ConfigFile(), CONFIG_FILE),
            Place(schema.SKILL, Skills(), "local/skills"),
        ]
        for path in _plugin_files(folders):
            places.append(Place(schema.AGENT, Agents(), path, Scope.PLUGIN, ("agents",), PurePosixPath(path).stem))
        for path in folders.children(".cache/repos", folders=True):
            places.append(Place(schema.SKILL, Skills(), path, Scope.PLUGIN, holder=PurePosixPath(path).name))
        return places

    def further_files(self, folders: Folders) -> list[str]:
        return [f"{folder}/prompt.md" for folder in folders.children("agents", folders=True)]


CONFIGS = CrabtalkConfigs()
