"""crabtalk's own config operations. Those that change something edit a draft, whose `changes` are then applied."""

from apps.configfiles import editing
from apps.configfiles.data import Fields, changes_between, merged
from apps.configfiles.draft import Draft
from apps.configfiles.entries import Found
from apps.configfiles.reading import open_places, read_configs
from apps.configfiles.schema import Kind, Scope
from apps.lib.errors import Invalid
from apps.stores.formats.crabtalk.config_schema import DEFAULT_AGENT, valid_id
from apps.stores.formats.crabtalk.configs import CONFIG_FILE, SETTINGS_FILE

DEFAULT_PROMPT = "You are crab, a careful assistant. Use your tools to check facts, and say so when you are unsure.\n"
DEFAULT_CONFIG: Fields = {"tasks": {"max_concurrent": 4, "viewable_window": 16, "task_timeout": 300}}


def list_agents(draft: Draft) -> list[Found]:
    return _own(draft, Kind.AGENT)


def load_agent(draft: Draft, ulid: str) -> Found | None:
    return next((agent for agent in list_agents(draft) if valid_id(ulid) and agent.native_id == ulid), None)


def load_agent_by_name(draft: Draft, name: str) -> Found | None:
    return next((agent for agent in list_agents(draft) if agent.name == name), None)


def upsert_agent(draft: Draft, name: str, config: Fields, prompt: str) -> None:
    """Keys that `config` leaves out stay as they are."""
    fields = config | {"prompt": prompt}
    if agent := load_agent_by_name(draft, name):
        editing.update(draft, agent, fields)
    else:
        editing.create(draft, open_places(draft, Kind.AGENT)[0], name, fields)


def rename_agent(draft: Draft, ulid: str, name: str) -> bool:
    if agent := load_agent(draft, ulid):
        editing.update(draft, agent, {"name": name})
    return agent is not None


def delete_agent(draft: Draft, ulid: str) -> bool:
    return _delete(draft, load_agent(draft, ulid))


def list_mcps(draft: Draft) -> list[Found]:
    return _own(draft, Kind.MCP_SERVER)


def load_mcp(draft: Draft, name: str, agent: str = "") -> Found | None:
    """`agent` names the one that carries it, in the shape of 0.0.22."""
    return next((each for each in list_mcps(draft) if (each.name, each.place.holder) == (name, agent)), None)


def upsert_mcp(draft: Draft, name: str, config: Fields, agent: str = "") -> None:
    if server := load_mcp(draft, name, agent):
        editing.update(draft, server, config)
    elif place := next((each for each in open_places(draft, Kind.MCP_SERVER) if each.holder == agent), None):
        editing.create(draft, place, name, config)
    else:
        raise Invalid("agent", "From release 0.0.22 a server needs an agent to carry it, and before that it has none.")


def delete_mcp(draft: Draft, name: str, agent: str = "") -> bool:
    return _delete(draft, load_mcp(draft, name, agent))


def list_skills(draft: Draft) -> list[Found]:
    """The first of each folder name, as the daemon loads them."""
    skills = [found for found in read_configs(draft).entries if found.kind == Kind.SKILL]
    return sorted({skill.handle: skill for skill in reversed(skills)}.values(), key=lambda skill: skill.name)


def load_skill(draft: Draft, name: str) -> Found | None:
    for problem in read_configs(draft).problems:
        if problem.path == f"local/skills/{name}/SKILL.md":
            raise problem
    return next((skill for skill in list_skills(draft) if skill.handle == name), None)


def load_config(draft: Draft) -> Fields:
    return merged(DEFAULT_CONFIG, draft.data(CONFIG_FILE))


def save_config(draft: Draft, config: Fields) -> None:
    """`config` is the whole of it. Only the keys that differ from `load_config` are written."""
    changes = changes_between(load_config(draft), config)
    if found := read_configs(draft).at(CONFIG_FILE):
        editing.update(draft, found, changes)
    else:
        editing.create(draft, open_places(draft, Kind.SETTINGS)[0], CONFIG_FILE, changes)


def check_model(model: str) -> None:
    if not model.strip() or not model.isprintable():
        raise Invalid("model", "Name a model. The daemon skips an agent that has none.")


def scaffold(draft: Draft, model: str) -> None:
    """Make the store's folders, and the default agent if there is no agent at all."""
    check_model(model)
    for folder in ("local/agents", "local/skills", "sessions"):
        draft.make_folder(folder)
    if not list_agents(draft):
        upsert_agent(draft, DEFAULT_AGENT, {"model": model.strip()}, DEFAULT_PROMPT)


def _own(draft: Draft, kind: Kind) -> list[Found]:
    draft.data(SETTINGS_FILE)  # A file that does not parse is an error, not an empty list.
    entries = [each for each in read_configs(draft).entries if each.kind == kind and each.place.scope != Scope.PLUGIN]
    return sorted(entries, key=lambda found: found.name)


def _delete(draft: Draft, found: Found | None) -> bool:
    if found:
        editing.delete(draft, found)
    return found is not None
