"""crabtalk's own config operations, for scripts. They edit a draft, whose `changes` are then applied."""

from apps.configfiles import editing
from apps.configfiles.data import Fields, changes_between, merged
from apps.configfiles.draft import Draft
from apps.configfiles.entries import Found
from apps.configfiles.reading import entry_at, open_places, read_configs
from apps.configfiles.schema import ConfigKind
from apps.lib.errors import Invalid
from apps.stores.formats.crabtalk.configs import CONFIG_FILE, own_entries

DEFAULT_CONFIG: Fields = {"tasks": {"max_concurrent": 4, "viewable_window": 16, "task_timeout": 300}}


def list_agents(draft: Draft) -> list[Found]:
    return own_entries(draft, ConfigKind.AGENT)


def load_agent(draft: Draft, ulid: str) -> Found | None:
    return next((agent for agent in list_agents(draft) if ulid and agent.native_id == ulid), None)


def load_agent_by_name(draft: Draft, name: str) -> Found | None:
    return next((agent for agent in list_agents(draft) if agent.name == name), None)


def upsert_agent(draft: Draft, name: str, config: Fields, prompt: str) -> None:
    """Create an agent or change it. Keys that `config` leaves out stay as they are."""
    fields = config | {"prompt": prompt}
    if agent := load_agent_by_name(draft, name):
        editing.update(draft, agent, fields)
    else:
        editing.create(draft, open_places(draft, ConfigKind.AGENT)[0], fields | {"name": name})


def rename_agent(draft: Draft, ulid: str, name: str) -> bool:
    if agent := load_agent(draft, ulid):
        editing.update(draft, agent, {"name": name})
    return agent is not None


def delete_agent(draft: Draft, ulid: str) -> bool:
    if agent := load_agent(draft, ulid):
        editing.delete(draft, agent)
    return agent is not None


def list_mcps(draft: Draft) -> list[Found]:
    return own_entries(draft, ConfigKind.MCP_SERVER)


def load_mcp(draft: Draft, name: str, agent: str = "") -> Found | None:
    """Find a server. `agent` names the one that carries it, in the shape of 0.0.22."""
    return next((each for each in list_mcps(draft) if (each.name, each.place.holder) == (name, agent)), None)


def upsert_mcp(draft: Draft, name: str, config: Fields, agent: str = "") -> None:
    places = {place.holder: place for place in open_places(draft, ConfigKind.MCP_SERVER)}
    if server := load_mcp(draft, name, agent):
        editing.update(draft, server, config)
    elif agent in places:
        editing.create(draft, places[agent], config | {"name": name})
    else:
        raise Invalid("agent", "From release 0.0.22 a server needs an agent to carry it, and before that it has none.")


def delete_mcp(draft: Draft, name: str, agent: str = "") -> bool:
    if server := load_mcp(draft, name, agent):
        editing.delete(draft, server)
    return server is not None


def list_skills(draft: Draft) -> list[Found]:
    """List the first skill of each folder name, as the daemon loads them."""
    skills: dict[str, Found] = {}
    for skill in read_configs(draft, ConfigKind.SKILL).entries:
        skills.setdefault(skill.handle, skill)
    return sorted(skills.values(), key=lambda skill: skill.name)


def load_skill(draft: Draft, name: str) -> Found | None:
    if problem := read_configs(draft).unread.get(f"local/skills/{name}/SKILL.md"):
        raise problem
    return next((skill for skill in list_skills(draft) if skill.handle == name), None)


def load_config(draft: Draft) -> Fields:
    return merged(DEFAULT_CONFIG, draft.data(CONFIG_FILE))


def save_config(draft: Draft, config: Fields) -> None:
    """Make `config` the whole of config.toml. Only the keys that differ from `load_config` are written."""
    changes = changes_between(load_config(draft), config)
    if found := entry_at(draft, CONFIG_FILE):
        editing.update(draft, found, changes)
    else:
        editing.create(draft, open_places(draft, ConfigKind.SETTINGS)[0], changes)
