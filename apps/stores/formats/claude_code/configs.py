"""Where Claude Code keeps its configs, and what it accepts."""

import os
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from apps.configfiles import common
from apps.configfiles.common import any_value, name_rule
from apps.configfiles.data import Fields, KeyPath, table
from apps.configfiles.draft import Draft
from apps.configfiles.entries import Place
from apps.configfiles.folders import Folders
from apps.configfiles.layouts import AgentFolder, SkillFolders, Table, TextFile
from apps.configfiles.reading import stamps
from apps.configfiles.schema import ConfigKind, Dialect, Fault, Key, Level, Scope, Type, unlisted
from apps.stores.agent_configs import AgentConfigs

KIND = "claude-code"
LABEL = "Claude Code"
USER_FILE = ".claude.json"

_SERVERS = ("mcpServers",)
_SERVER_KEYS = (
    Key(("type",), "Protocol", choices=("stdio", "http", "sse", "ws", "streamable-http"), transport="remote"),
    *common.COMMAND_KEYS,
    common.URL,
    common.HEADERS,
    Key(("headersHelper",), "Command that prints headers", transport="remote", advanced=True, runs=True),
    unlisted("oauth", transport="remote", check=any_value),
)
_ALL_TOOLS = "Separated by commas. Without this key it has every tool."
_PERMISSION_MODES = ("default", "acceptEdits", "dontAsk", "plan", "bypassPermissions")
_AGENT_KEYS = (
    common.DESCRIPTION,
    Key(("model",), "Model", suggestions=("inherit", "sonnet", "opus", "haiku"), default="inherit"),
    Key(("maxTurns",), "Max turns", Type.COUNT),
    Key(("tools",), "Tools", Type.WORDS, _ALL_TOOLS, lists_tools=True, empty_means_all=True),
    Key(("disallowedTools",), "Disallowed tools", Type.WORDS, lists_tools=True),
    Key(("skills",), "Skills", Type.WORDS, "Loaded when it starts.", refers_to=ConfigKind.SKILL, advanced=True),
    Key(("permissionMode",), "Permission mode", suggestions=_PERMISSION_MODES, advanced=True),
    Key(("memory",), "Memory", suggestions=("user", "project", "local"), advanced=True),
    Key(("isolation",), "Isolation", suggestions=("worktree",), advanced=True),
    Key(("color",), "Colour", advanced=True),
    Key(("background",), "Runs in the background", Type.FLAG, default=False, advanced=True),
    unlisted("mcpServers", refers_to=ConfigKind.MCP_SERVER, runs=True, check=any_value),
    unlisted("hooks", runs=True, check=any_value),
    common.PROMPT,
)


def _check_server(name: str, fields: Fields) -> Iterator[Fault]:
    if fields.get("type", "stdio") != "stdio":
        yield from common.url_faults("url", fields.get("url") or "")
    elif fields.get("url") and not fields.get("command"):
        yield Fault("type", "A server with a URL needs the type http or sse.")
    elif not (fields.get("command") or "").strip():
        yield Fault("command", "A stdio server needs a command.")


def _check_agent(name: str, fields: Fields) -> Iterator[Fault]:
    if fields.get("permissionMode") == "bypassPermissions":
        yield Fault("permissionMode", "This agent acts without asking for permission.", Level.NOTE)


_dialect = partial(Dialect, label=LABEL, read_by=(KIND,))
SERVER = _dialect(
    "claude-code-server",
    ConfigKind.MCP_SERVER,
    keys=lambda fields: _SERVER_KEYS,
    advice="Claude Code reads its servers when a session starts. Restart the sessions that are open.",
    check=_check_server,
    check_name=name_rule(r"[\w-]+", "Use letters, digits, hyphens and underscores."),
    precedence=(Scope.LOCAL, Scope.PROJECT, Scope.USER),
)
AGENT = _dialect(
    "claude-code-agent",
    ConfigKind.AGENT,
    keys=lambda fields: _AGENT_KEYS,
    advice="New sessions use it. Restart the sessions that are open.",
    check=_check_agent,
    check_name=name_rule(
        r"[a-z0-9]+(-[a-z0-9]+)*", "Use lower-case letters and digits, with single hyphens between them."
    ),
    body="prompt",
    precedence=(Scope.PROJECT, Scope.USER),
    tool_separator="__",
)
SKILL = replace(common.skill_dialect("claude-code-skill", LABEL, KIND), precedence=(Scope.USER, Scope.PROJECT))
INSTRUCTIONS = common.instructions_dialect("claude-code-instructions", LABEL, KIND)


class UserFile(Table):
    """Holds the user's servers, and those that are for one project only."""

    def places_in(self, draft: Draft, place: Place) -> list[Place]:
        places = [place]
        for folder, project in table(draft.data(place.path), "projects").items():
            if isinstance(project, dict) and folder.isprintable():
                places.append(replace(place, scope=Scope.LOCAL, table=("projects", folder, *_SERVERS), holder=folder))
        return places


def _places_in_folder(prefix: str, scope: Scope) -> list[Place]:
    return [
        Place(AGENT, AgentFolder(), f"{prefix}agents", scope),
        Place(SKILL, SkillFolders(), f"{prefix}skills", scope),
        Place(INSTRUCTIONS, TextFile(), f"{prefix}CLAUDE.md", scope),
    ]


class ClaudeCodeConfigs(AgentConfigs):
    dialects = (SERVER, AGENT, SKILL, INSTRUCTIONS)
    private_file = USER_FILE
    max_private_bytes = 128 * 1024 * 1024
    instruction_file = "CLAUDE.md"
    project_places = (
        *_places_in_folder(".claude/", Scope.PROJECT),
        Place(SERVER, Table(), ".mcp.json", Scope.PROJECT, _SERVERS),
        Place(INSTRUCTIONS, TextFile(), instruction_file, Scope.PROJECT),
        Place(INSTRUCTIONS, TextFile(), "CLAUDE.local.md", Scope.LOCAL),
    )
    project_signs = (".claude", ".mcp.json", instruction_file)
    home_signs = (USER_FILE, ".claude/projects")

    def places(self, folders: Folders) -> list[Place]:
        # The user's file is beside `~/.claude`, but inside a folder that `CLAUDE_CONFIG_DIR` names.
        user_file = USER_FILE
        if folders.name == ".claude" and (folders.exists(f"../{USER_FILE}") or not folders.exists(USER_FILE)):
            user_file = f"../{USER_FILE}"
        return [*_places_in_folder("", Scope.USER), Place(SERVER, UserFile(), user_file, table=_SERVERS)]

    def public_tables(self, private: Fields) -> list[KeyPath]:
        local_tables = [("projects", folder, *_SERVERS) for folder in table(private, "projects")]
        return [_SERVERS, *local_tables]

    def is_own_folder(self, folder: Path) -> bool:
        return is_claude_root(folder)


CONFIGS = ClaudeCodeConfigs(reads_shared_instructions=True)


def is_claude_root(folder: Path) -> bool:
    """Whether this is a person's Claude Code folder, transcripts or not. A project's `.claude` is not."""
    home = Path(os.path.realpath(Path.home()))
    if folder.name == ".claude":
        is_in_a_home = folder.parent == home or (folder.parent / USER_FILE).is_file()
        is_personal = is_in_a_home or (folder / "projects").is_dir()
    elif folder == home or (folder / ".claude").is_dir():
        return False
    else:
        is_personal = (folder / "settings.json").is_file() and (folder / "CLAUDE.md").is_file()
    is_personal = is_personal or (folder / USER_FILE).is_file()
    return is_personal and folder.is_dir() and bool(stamps(CONFIGS, Folders(folder)))
