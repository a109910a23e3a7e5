"""Where Claude Code keeps its configs, and what it accepts."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from apps.configfiles.data import Fields, KeyPath, table
from apps.configfiles.documents import DESCRIPTION, PROMPT, instructions_dialect, skill_dialect
from apps.configfiles.draft import CLAUDE_USER_FILE, Draft
from apps.configfiles.entries import Configs, Place
from apps.configfiles.folders import Folders
from apps.configfiles.layouts import AgentFolder, SkillFolders, Table, TextFile
from apps.configfiles.reading import stamps
from apps.configfiles.schema import Dialect, Fault, Key, Kind, Level, Scope, Type, any_value, name_rule, unlisted
from apps.configfiles.servers import ARGS, COMMAND, ENV, HEADERS, URL, url_faults

KIND = "claude-code"
LABEL = "Claude Code"

_SERVERS = ("mcpServers",)
_SERVER_KEYS = (
    Key(("type",), "Protocol", choices=("stdio", "http", "sse", "ws", "streamable-http"), transport="remote"),
    *(COMMAND, ARGS, ENV, URL, HEADERS),
    Key(("headersHelper",), "Command that prints headers", transport="remote", advanced=True, runs=True),
    unlisted("oauth", transport="remote", check=any_value),
)
_ALL_TOOLS = "Separated by commas. Without this key it has every tool."
_AGENT_KEYS = (
    DESCRIPTION,
    Key(("model",), "Model", suggestions=("inherit", "sonnet", "opus", "haiku"), default="inherit"),
    Key(("maxTurns",), "Max turns", Type.COUNT),
    Key(("tools",), "Tools", Type.WORDS, _ALL_TOOLS, lists_tools=True, empty_means_all=True),
    Key(("disallowedTools",), "Disallowed tools", Type.WORDS, lists_tools=True),
    Key(("skills",), "Skills", Type.WORDS, "Loaded when it starts.", refers_to=Kind.SKILL, advanced=True),
    Key(
        ("permissionMode",),
        "Permission mode",
        suggestions=("default", "acceptEdits", "dontAsk", "plan", "bypassPermissions"),
        advanced=True,
    ),
    Key(("memory",), "Memory", suggestions=("user", "project", "local"), advanced=True),
    Key(("isolation",), "Isolation", suggestions=("worktree",), advanced=True),
    Key(("color",), "Colour", advanced=True),
    Key(("background",), "Runs in the background", Type.FLAG, default=False, advanced=True),
    unlisted("mcpServers", refers_to=Kind.MCP_SERVER, runs=True, check=any_value),
    unlisted("hooks", runs=True, check=any_value),
    PROMPT,
)


def _check_server(name: str, fields: Fields) -> Iterator[Fault]:
    if fields.get("type", "stdio") != "stdio":
        yield from url_faults("url", fields.get("url") or "")
    elif fields.get("url") and not fields.get("command"):
        yield Fault("type", "A server with a URL needs the type http or sse.")
    elif not (fields.get("command") or "").strip():
        yield Fault("command", "A stdio server needs a command.")


def _check_agent(name: str, fields: Fields) -> Iterator[Fault]:
    if fields.get("permissionMode") == "bypassPermissions":
        yield Fault("permissionMode", "This agent acts without asking for permission.", Level.NOTE)


SERVER = Dialect(
    "claude-code-server",
    Kind.MCP_SERVER,
    LABEL,
    (KIND,),
    lambda fields: _SERVER_KEYS,
    "Claude Code reads its servers when a session starts. Restart the sessions that are open.",
    _check_server,
    name_rule(r"[\w-]+", "Use letters, digits, hyphens and underscores."),
    precedence=(Scope.LOCAL, Scope.PROJECT, Scope.USER),
)
AGENT = Dialect(
    "claude-code-agent",
    Kind.AGENT,
    LABEL,
    (KIND,),
    lambda fields: _AGENT_KEYS,
    "New sessions use it. Restart the sessions that are open.",
    _check_agent,
    name_rule(r"[a-z0-9]+(-[a-z0-9]+)*", "Use lower-case letters and digits, with single hyphens between them."),
    body="prompt",
    precedence=(Scope.PROJECT, Scope.USER),
    tool_separator="__",
)
SKILL = replace(skill_dialect("claude-code-skill", LABEL, KIND), precedence=(Scope.USER, Scope.PROJECT))
INSTRUCTIONS = instructions_dialect("claude-code-instructions", LABEL, KIND)


def server_tables(user_file: Fields) -> list[KeyPath]:
    """Every place where the user's file may have servers. Nothing else of that file is ours to show."""
    return [_SERVERS, *(("projects", folder, *_SERVERS) for folder in table(user_file, "projects"))]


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


def _own_places(folders: Folders) -> list[Place]:
    """The user's file is beside `~/.claude`, but inside a folder that `CLAUDE_CONFIG_DIR` names."""
    beside = f"../{CLAUDE_USER_FILE}"
    is_beside = folders.name == ".claude" and (folders.exists(beside) or not folders.exists(CLAUDE_USER_FILE))
    user_file = beside if is_beside else CLAUDE_USER_FILE
    return [*_places_in_folder("", Scope.USER), Place(SERVER, UserFile(), user_file, table=_SERVERS)]


CONFIGS = Configs(
    KIND,
    (SERVER, AGENT, SKILL, INSTRUCTIONS),
    _own_places,
    project_places=(
        *_places_in_folder(".claude/", Scope.PROJECT),
        Place(SERVER, Table(), ".mcp.json", Scope.PROJECT, _SERVERS),
        Place(INSTRUCTIONS, TextFile(), "CLAUDE.md", Scope.PROJECT),
        Place(INSTRUCTIONS, TextFile(), "CLAUDE.local.md", Scope.LOCAL),
    ),
)


def is_claude_root(folder: Path) -> bool:
    """Whether this is a person's Claude Code folder, transcripts or not. A project's `.claude` is not."""
    if folder.name == ".claude":
        beside = folder.parent / CLAUDE_USER_FILE
        is_personal = folder.parent == Path(os.path.realpath(Path.home())) or beside.is_file()
        is_personal |= (folder / "projects").is_dir() or (folder / CLAUDE_USER_FILE).is_file()
    elif (folder / ".claude").is_dir() or folder == Path(os.path.realpath(Path.home())):
        return False
    else:
        has_settings = (folder / "settings.json").is_file() and (folder / "CLAUDE.md").is_file()
        is_personal = has_settings or (folder / CLAUDE_USER_FILE).is_file()
    return is_personal and folder.is_dir() and bool(stamps(CONFIGS, folder))
