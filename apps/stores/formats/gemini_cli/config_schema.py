"""What Gemini CLI accepts, as tried with release 0.72. It skips a faulty agent, and warns of a faulty server."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from apps.configfiles import common
from apps.configfiles.common import (
    DESCRIPTION,
    ONE_A_LINE,
    PROMPT,
    any_value,
    must_be_positive,
    must_be_table,
    name_rule,
)
from apps.configfiles.data import Fields, dig, table
from apps.configfiles.schema import ConfigKind, Dialect, Fault, Key, Level, Scope, Type, unlisted

KIND = "gemini-cli"
LABEL = "Gemini CLI"

_TOOLS = frozenset(
    {"activate_skill", "ask_user", "complete_task", "enter_plan_mode", "exit_plan_mode", "get_internal_docs", "glob"}
    | {"google_web_search", "grep_search", "invoke_agent", "list_directory", "list_mcp_resources", "read_file"}
    | {"read_many_files", "read_mcp_resource", "replace", "run_shell_command", "search_file_content", "update_topic"}
    | {"tracker_add_dependency", "tracker_create_task", "tracker_get_task", "tracker_list_tasks", "tracker_visualize"}
    | {"tracker_update_task", "web_fetch", "write_file", "write_todos", "*", "mcp_*"}
)
_OTHER_TOOL = re.compile(r"discovered_tool_.*|mcp_[A-Za-z0-9.:-]+_(?:\*|(?!_+$)[\w.:-]+)", re.ASCII)
# What people bring along from another agent's files, and what to use instead.
_FOREIGN_TOOLS = {
    "Bash": "run_shell_command",
    "Edit": "replace",
    "Glob": "glob",
    "Grep": "grep_search",
    "Read": "read_file",
    "WebFetch": "web_fetch",
    "WebSearch": "google_web_search",
    "Write": "write_file",
}
_AGENT_NAME = re.compile(r"[a-z0-9_-]+")
_ABSOLUTE_URL = re.compile(r"[A-Za-z][\w+.-]*:\S")
_CONVERTIBLE = {"timeout": re.compile(r"\s*\d+(?:\.\d+)?\s*|\$.+"), "trust": re.compile(r"(?i:true|false)|\$.+")}
_AUTH_PROVIDERS = ("dynamic_discovery", "google_credentials", "service_account_impersonation")
_HTTP_CREDENTIALS = {"Bearer": ("token",), "Basic": ("username", "password")}


def _check_url(value: Any) -> str:
    if isinstance(value, str) and _ABSOLUTE_URL.match(value):
        return ""
    return "Must be a whole URL."


def _check_json(value: Any) -> str:
    try:
        json.loads(value)
    except (TypeError, ValueError, RecursionError):
        return "Must be text that holds JSON."
    return ""


_TRANSPORT_KEYS = (*common.COMMAND_KEYS, common.CWD, common.URL, common.HEADERS)
_SERVER_KEYS = (
    Key(("type",), "Protocol", choices=("stdio", "http", "sse"), transport="remote"),
    *_TRANSPORT_KEYS,
    Key(("httpUrl",), "URL, in the older form", transport="remote", advanced=True, locates=True),
    Key(("timeout",), "Timeout in milliseconds", Type.NUMBER, default=600_000, advanced=True),
    Key(("trust",), "Skip every confirmation", Type.FLAG, default=False, advanced=True),
    Key(("includeTools",), "Only these tools", Type.LIST, ONE_A_LINE, advanced=True),
    Key(("excludeTools",), "Not these tools", Type.LIST, ONE_A_LINE, advanced=True),
    unlisted("oauth", transport="remote", check=must_be_table),
    unlisted("authProviderType", choices=_AUTH_PROVIDERS, transport="remote"),
    unlisted("targetAudience", transport="remote"),
    unlisted("targetServiceAccount", transport="remote"),
    unlisted("extension", check=must_be_table),
    unlisted("description"),
    unlisted("tcp"),
)
_EVERY_AGENT_KEYS = (unlisted("name"), Key(("display_name",), "Display name", advanced=True), PROMPT)
_LOCAL_AGENT_KEYS = (
    unlisted("kind", choices=("local",)),
    DESCRIPTION,
    Key(("model",), "Model", default="inherit"),
    Key(("max_turns",), "Max turns", Type.COUNT, check=must_be_positive),
    Key(("tools",), "Tools", Type.LIST, "One a line, such as read_file.", lists_tools=True, empty_means_all=True),
    Key(("temperature",), "Temperature", Type.NUMBER, advanced=True),
    Key(("timeout_mins",), "Timeout in minutes", Type.COUNT, advanced=True, check=must_be_positive),
    unlisted("mcp_servers", runs=True, check=must_be_table),
    *_EVERY_AGENT_KEYS,
)
_REMOTE_AGENT_KEYS = (
    unlisted("kind", choices=("remote",)),
    replace(DESCRIPTION, required=False),
    Key(("agent_card_url",), "URL of its card", check=_check_url),
    unlisted("agent_card_json", check=_check_json),
    *_EVERY_AGENT_KEYS,
)
_OAUTH_URLS = ("authorization_url", "token_url", "registration_url", "issuer", "redirect_uri")
_OAUTH_KEYS = (
    unlisted("scopes", Type.LIST),
    unlisted("audiences", Type.LIST),
    *map(unlisted, ("client_id", "client_secret", "token_param_name")),
    *(unlisted(name, check=_check_url) for name in _OAUTH_URLS),
)
_OWN_SERVER_KEYS = (
    *_TRANSPORT_KEYS,
    *map(unlisted, ("http_url", "tcp", "description")),
    unlisted("include_tools", Type.LIST),
    unlisted("exclude_tools", Type.LIST),
    unlisted("type", choices=("sse", "http")),
    unlisted("timeout", Type.NUMBER),
    unlisted("trust", Type.FLAG),
)


def _server_keys(fields: Fields) -> Iterator[Key]:
    for key in _SERVER_KEYS:
        yield replace(key, type=Type.TEXT) if _is_converted(key.name, fields) else key


def _is_converted(key: str, fields: Fields) -> bool:
    """Whether Gemini CLI turns this key's text into a number or a flag, once it has put in any variable."""
    return key in _CONVERTIBLE and isinstance(fields.get(key), str) and bool(_CONVERTIBLE[key].fullmatch(fields[key]))


def _check_server(name: str, fields: Fields) -> Iterator[Fault]:
    addresses = [key for key in ("url", "httpUrl") if fields.get(key)]
    if not addresses and not (fields.get("command") or "").strip():
        yield Fault("command", "Give a command or a URL.")
    for key in addresses:
        yield from common.url_faults(key, fields[key])
    for key in sorted(fields.keys() - {key.name for key in _SERVER_KEYS}):
        yield Fault(key, "Gemini CLI 0.72 does not know this key, and warns of it at every start.", Level.RULE)
    for key in _CONVERTIBLE:
        if _is_converted(key, fields):
            yield Fault(key, "This is written as text, which Gemini CLI converts.", Level.NOTE)
    if "_" in name:
        yield Fault("name", "Gemini CLI's policies misread a server name with an underscore.", Level.NOTE)
    if str(fields.get("trust")).lower() == "true":
        yield Fault("trust", "Every tool of this server runs without confirmation.", Level.NOTE)


def _is_remote(fields: Fields) -> bool:
    if "kind" in fields:
        return bool(fields["kind"] == "remote")
    return "agent_card_url" in fields or "agent_card_json" in fields


def _agent_keys(fields: Fields) -> Iterator[Key]:
    if _is_remote(fields):
        yield from _REMOTE_AGENT_KEYS
        yield from _auth_keys(fields, ("auth",), ("apiKey", "http", "google-credentials", "oauth"))
        return
    yield from _LOCAL_AGENT_KEYS
    for name in table(fields, "mcp_servers"):
        at = ("mcp_servers", name)
        for key in _OWN_SERVER_KEYS:
            yield _within(at, key)
        yield from _auth_keys(fields, (*at, "auth"), ("google-credentials", "oauth"))


def _auth_keys(fields: Fields, at: tuple[str, ...], types: tuple[str, ...]) -> Iterator[Key]:
    if dig(fields, at) is None:
        return
    auth = table(fields, *at)
    yield _within(at, unlisted("type", choices=types, required=True))
    if auth.get("type") == "apiKey":
        needed: tuple[str, ...] = ("key",)
    elif auth.get("type") == "http" and not auth.get("value"):
        needed = ("scheme", *_HTTP_CREDENTIALS.get(str(auth.get("scheme")), ("value",)))
    elif auth.get("type") == "http":
        needed = ("scheme", "value")
    else:
        needed = ()
        for key in _OAUTH_KEYS:
            yield _within(at, key)
    for name in needed:
        is_command = str(auth.get(name)).startswith("!")
        yield replace(_within(at, unlisted(name, required=True)), runs=is_command)


def _within(at: tuple[str, ...], key: Key) -> Key:
    return replace(key, path=(*at, *key.path), transport="", runs=False, locates=False, in_form=False)


def _check_agent(name: str, fields: Fields) -> Iterator[Fault]:
    if not _AGENT_NAME.fullmatch(name):
        yield Fault("name", "Use lower-case letters, digits, hyphens and underscores.")
    known = {key.path[0] for key in _agent_keys(fields)}
    for key, value in fields.items():
        if value is None:
            yield Fault(key, "Gemini CLI skips an agent with a key that has no value.")
        elif key not in known:
            yield Fault(key, "Gemini CLI does not know this key, and skips an agent that has it.")
    if _is_remote(fields):
        if ("agent_card_url" in fields) == ("agent_card_json" in fields):
            yield Fault("agent_card_url", "Give either agent_card_url or agent_card_json.")
        return
    for tool in fields.get("tools") or ():
        if tool not in _TOOLS and not _OTHER_TOOL.fullmatch(tool):
            hint = _FOREIGN_TOOLS.get(tool, "a name such as read_file or mcp_SERVER_TOOL")
            yield Fault("tools", f"Gemini CLI has no tool {tool}, and would skip this agent. Use {hint}.")


def _skill_keys(fields: Fields) -> list[Key]:
    return [*common.skill_keys(fields, needs_description=True), unlisted("name", required=True, check=any_value)]


_dialect = partial(Dialect, label=LABEL, read_by=(KIND,))
SERVER = _dialect(
    "gemini-cli-server",
    ConfigKind.MCP_SERVER,
    keys=_server_keys,
    advice="Gemini CLI reads its servers when it starts. Restart it.",
    check=_check_server,
    check_name=name_rule(r"[\w.-]+", "Use letters, digits, dots and hyphens."),
    precedence=(Scope.PROJECT, Scope.USER),
)
AGENT = _dialect(
    "gemini-cli-agent",
    ConfigKind.AGENT,
    keys=_agent_keys,
    advice="New sessions use it. Restart the sessions that are open.",
    check=_check_agent,
    check_name=name_rule(
        r"[a-z0-9][a-z0-9_-]*", "Use lower-case letters and digits, with hyphens or underscores inside."
    ),
    body="prompt",
    precedence=(Scope.PROJECT, Scope.USER),
    tool_separator="_",
)
LISTED_AGENT = replace(
    AGENT, id="gemini-cli-listed-agent", read_only="Its file lists several agents, so it is edited there."
)
SKILL = replace(
    common.skill_dialect("gemini-cli-skill", LABEL, KIND), keys=_skill_keys, precedence=(Scope.PROJECT, Scope.USER)
)
INSTRUCTIONS = common.instructions_dialect("gemini-cli-instructions", LABEL, KIND)
