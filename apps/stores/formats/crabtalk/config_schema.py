"""What crabtalk accepts. One wrong type makes the daemon refuse a whole file, and with it the shell deny lists.

Release 0.0.21 keeps servers in `[mcps]` and agents name them; in 0.0.22 each agent carries its own.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from ulid import ULID

from apps.configfiles.common import COMMAND_KEYS, URL, check_skill, skill_dialect, skill_name_fault, url_faults
from apps.configfiles.data import Fields, dig, table
from apps.configfiles.schema import ConfigKind, Dialect, Fault, Key, Level, Scope, Type

DEFAULT_AGENT = "crab"
NO_ID = "0" * 26

_ULID = re.compile(r"[0-7][0-9A-HJKMNP-TV-Z]{25}")
_ALL = "With none chosen it has all of them."
_PROVIDERS = ("openai", "anthropic", "google", "bedrock", "ollama", "azure")
_CREDENTIALS = {"bedrock": ("region", "access_key", "secret_key"), "ollama": (), "openai": ()}
_RELOAD = "A running daemon does not see this until you run: {} reload"

_AGENT_KEYS = (
    Key(("description",), "Description"),
    Key(("model",), "Model", required=True),
    Key(("max_iterations",), "Max iterations", Type.COUNT, default=16),
    Key(("skills",), "Skills", Type.LIST, _ALL, refers_to=ConfigKind.SKILL, empty_means_all=True),
    Key(("thinking",), "Thinking", Type.FLAG, default=False),
    Key(
        ("tool_choice",),
        "Tool choice",
        Type.TEXT_OR_TABLE,
        "auto, none, required, or the name of one tool.",
        default="auto",
        suggestions=("auto", "none", "required"),
        advanced=True,
    ),
    Key(("compact_tool_max_len",), "Bytes of tool output to summarise", Type.COUNT, default=1024, advanced=True),
    Key(("hooks", "memory", "recall_limit"), "Memories to recall", Type.COUNT, default=5, advanced=True),
    Key(("prompt",), "Prompt", Type.MARKDOWN, required=True),
)
_OLDER_AGENT_KEYS = (
    *_AGENT_KEYS[:4],
    Key(("mcps",), "MCP servers", Type.LIST, _ALL, refers_to=ConfigKind.MCP_SERVER, empty_means_all=True),
    Key(("members",), "May delegate to", Type.LIST, refers_to=ConfigKind.AGENT),
    *_AGENT_KEYS[4:],
    Key(("compact_threshold",), "Compact above this many tokens", Type.COUNT, default=100_000, advanced=True),
    Key(("hooks", "bash", "disabled"), "No shell", Type.FLAG, default=False, advanced=True),
    Key(("hooks", "bash", "deny"), "Refuse commands that contain", Type.LIST, "One a line.", advanced=True),
)
_SERVER_KEYS = (*COMMAND_KEYS, URL, Key(("auto_restart",), "Restart it if it stops", Type.FLAG, default=True))
_OAUTH = Key(("auth",), "Needs OAuth", Type.FLAG, default=False, transport="remote")
_AUTHORIZATION = Key(("auth",), "Authorization header", transport="remote")


def valid_id(value: object) -> str:
    """Return the value if it is a ULID that can name an agent's prompt folder, else an empty text."""
    if isinstance(value, str) and _ULID.fullmatch(value) and value != NO_ID:
        return value
    return ""


def _missing_id(agent: Fields) -> Fields:
    if valid_id(agent.get("id")):
        return {}
    return {"id": str(ULID())}


def models_in(config: Fields) -> list[str]:
    """List the models that the providers of a config.toml offer."""
    models = []
    for provider in table(config, "provider").values():
        offered = dig(provider, ("models",))
        if isinstance(offered, list):
            models += [model for model in offered if isinstance(model, str)]
    return models


def _name_fault(name: str, forbidden: str = '.[]"') -> str:
    if not name.strip() or any(each in forbidden or unicodedata.category(each) == "Cc" for each in name):
        return f"A name cannot be empty or hold a control character or any of {' '.join(forbidden)}"
    return ""


def _check_agent(name: str, fields: Fields) -> Iterator[Fault]:
    if fields.get("id", NO_ID) != NO_ID and not valid_id(fields["id"]):
        yield Fault("id", "Must be a ULID: 26 upper-case letters and digits.")
    choice = fields.get("tool_choice")
    is_named = isinstance(dig(choice, ("function", "name")), str) and dig(choice, ("type",)) == "function"
    if isinstance(choice, dict) and not is_named:
        yield Fault("tool_choice", 'A table must be {type = "function", function = {name = "TOOL"}}.')


def _check_newer_agent(name: str, fields: Fields) -> Iterator[Fault]:
    yield from _check_agent(name, fields)
    if "mcps" in fields:
        yield Fault("mcps", "In this release an agent carries whole servers. Add them under MCP servers.", Level.RULE)


def _check_server(name: str, fields: Fields) -> Iterator[Fault]:
    if not isinstance(fields.get("name", ""), str):
        yield Fault("name", "Must be text.")
    if "url" in fields:
        yield from url_faults("url", fields["url"])
    elif not fields.get("command", "").strip():
        yield Fault("command", "Give a command or a URL.")


def _check_skill(folder: str, fields: Fields) -> Iterator[Fault]:
    for fault in check_skill(folder, fields):
        if fault.field == "metadata":
            fault = fault._replace(level=Level.ERROR)
        yield fault


def _skill_name_fault(name: str) -> str:
    if name.isascii() or skill_name_fault(name):
        return skill_name_fault(name)
    return "crabtalk's /name needs a to z."


def _settings_keys(fields: Fields) -> Iterator[Key]:
    for name, provider in table(fields, "provider").items():
        at = ("provider", name)
        kind_key = "standard" if dig(provider, ("standard",)) else "kind"
        yield Key((*at, kind_key), f"{name}: kind", choices=_PROVIDERS, default="openai")
        yield Key((*at, "base_url"), f"{name}: base URL")
        yield Key((*at, "api_key"), f"{name}: API key")
        yield Key((*at, "models"), f"{name}: models", Type.LIST, "One a line.", required=True)
        is_bedrock = dig(provider, (kind_key,)) == "bedrock"
        for key in ("region", "access_key", "secret_key", "api_version"):
            yield Key((*at, key), f"{name}: {key.replace('_', ' ')}", advanced=not is_bedrock)
        for key in ("weight", "max_retries", "timeout"):
            yield Key((*at, key), f"{name}: {key.replace('_', ' ')}", Type.COUNT, advanced=True)
    if "llm" in fields or "provider" not in fields:
        yield Key(("llm", "base_url"), "Gateway URL")
        yield Key(("llm", "api_key"), "Gateway API key")
    yield Key(("tasks", "max_concurrent"), "Tasks at once", Type.COUNT, default=4)
    yield Key(("tasks", "viewable_window"), "Tasks in view", Type.COUNT, default=16)
    yield Key(("tasks", "task_timeout"), "Task timeout in seconds", Type.COUNT, default=300)
    yield Key(("env",), "Environment of every MCP server", Type.MAP, runs=True)


def _check_settings(name: str, fields: Fields) -> Iterator[Fault]:
    if not isinstance(fields.get("provider", {}), dict):
        yield Fault("provider", "Must be a table.")
    elif "llm" not in fields and not fields.get("provider"):
        yield Fault("provider", "The daemon does not start without a model.", Level.RULE)
    seen: set[str] = set()
    for provider_name, provider in table(fields, "provider").items():
        for key, message in _provider_faults(provider, seen):
            yield Fault(f"provider.{provider_name}.{key}", message)


def _provider_faults(provider: Fields, seen: set[str]) -> Iterator[tuple[str, str]]:
    kind = provider.get("kind") or provider.get("standard") or "openai"
    if not provider["models"]:
        yield "models", "List at least one model."
    for model in provider["models"]:
        if model in seen:
            yield "models", f"{model} may appear only once in the file."
        seen.add(model)
    if provider.get("weight", 0) > 65_535:
        yield "weight", "Must be at most 65,535."
    for key in _CREDENTIALS.get(kind, ("api_key",)):
        if not provider.get(key):
            yield key, f"A provider of kind {kind} needs this."
    if kind == "openai" and not (provider.get("api_key") or provider.get("base_url")):
        yield "api_key", "Give an API key or a base URL."


_dialect = partial(Dialect, label="crabtalk", read_by=("crabtalk",))
AGENT = _dialect(
    "crabtalk-agent",
    ConfigKind.AGENT,
    keys=lambda fields: _OLDER_AGENT_KEYS,
    advice=_RELOAD.format("crabtalkd"),
    check=_check_agent,
    check_name=lambda name: _name_fault(name, '.[]"/\\'),
    body="prompt",
    native_id=lambda agent: valid_id(agent.get("id")),
    generated=_missing_id,
    precedence=(Scope.USER, Scope.PLUGIN),
)
NEWER_AGENT = replace(
    AGENT,
    id="crabtalk-22-agent",
    keys=lambda fields: _AGENT_KEYS,
    check=_check_newer_agent,
    advice=_RELOAD.format("crabtalk"),
)
SERVER = _dialect(
    "crabtalk-server",
    ConfigKind.MCP_SERVER,
    keys=lambda fields: (*_SERVER_KEYS, _OAUTH),
    advice=AGENT.advice,
    check=_check_server,
    check_name=_name_fault,
    precedence=(Scope.USER, Scope.PLUGIN),
    why_no_uses="crabtalk keeps the name of each MCP tool that was called, but not of its server.",
)
CARRIED_SERVER = replace(
    SERVER,
    id="crabtalk-22-server",
    keys=lambda fields: (*_SERVER_KEYS, _AUTHORIZATION),
    advice=NEWER_AGENT.advice,
    precedence=(),
)
SKILL = replace(
    skill_dialect("crabtalk-skill", "crabtalk", "crabtalk"),
    check=_check_skill,
    check_name=_skill_name_fault,
    advice="A changed body is used at once. For anything else, reload the daemon.",
    precedence=(Scope.USER, Scope.PLUGIN),
)
SETTINGS = _dialect(
    "crabtalk-settings",
    ConfigKind.SETTINGS,
    keys=_settings_keys,
    advice=f"{AGENT.advice} (from release 0.0.22, crabtalk reload)",
    check=_check_settings,
    offered_models=models_in,
)
