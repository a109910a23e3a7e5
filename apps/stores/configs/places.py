"""Where each kind of store keeps its configs. Nothing here opens a file."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from apps.stores.configs import crabtalk_schema as crabtalk
from apps.stores.configs import documents, servers
from apps.stores.configs.schema import Dialect, Kind, Scope
from apps.stores.listing import stamp_of

CLAUDE_USER_FILE = ".claude.json"
CRABTALK_SETTINGS = "local/settings.toml"
CRABTALK_CONFIG = "config.toml"
KINDS = frozenset({"claude-code", "codex", "crabtalk", "gemini-cli", "project"})
MAX_AGENT_DEPTH = 5


@dataclass(frozen=True, slots=True)
class Place:
    """A file, a table in a file, or a folder of Markdown files."""

    dialect: Dialect
    path: str
    scope: Scope = Scope.USER
    table: tuple[str, ...] = ()
    holder: str = ""  # The project, agent or plugin that its entries belong to.

    @property
    def id(self) -> str:
        return "|".join([self.path, *self.table])

    @property
    def is_folder(self) -> bool:
        return self.dialect.kind in (Kind.SKILL, Kind.AGENT) and not self.table


class Folders:
    """Lists a store's folders, and notes those that it could not, which must not be taken for empty."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.unreadable: dict[str, str] = {}  # With the cause.

    def children(self, folder: str, *, folders: bool) -> list[str]:
        try:
            with os.scandir(f"{self.root}/{folder}") as scan:
                names = sorted(child.name for child in scan if _is_folder(child) == folders)
        except (FileNotFoundError, NotADirectoryError):
            return []
        except OSError as error:
            self.unreadable[folder] = f"the folder cannot be read ({error.strerror})"
            return []
        return [f"{folder}/{name}" for name in names if name[0] != "." and ".tmp" not in name and name.isprintable()]


def places(kind: str, folders: Folders) -> list[Place]:
    """Strongest first. Some of their files hold further places, which `reading.places_in` finds."""
    root = folders.root
    if kind == "crabtalk":
        return list(_crabtalk(folders))
    if kind == "project":
        return [
            *_claude(".claude/", Scope.PROJECT),
            Place(servers.CLAUDE_SERVER, ".mcp.json", Scope.PROJECT, ("mcpServers",)),
            Place(documents.CLAUDE_INSTRUCTIONS, "CLAUDE.md", Scope.PROJECT),
            Place(documents.CLAUDE_INSTRUCTIONS, "CLAUDE.local.md", Scope.LOCAL),
            Place(documents.SHARED_INSTRUCTIONS, "AGENTS.md", Scope.PROJECT),
            Place(documents.GEMINI_INSTRUCTIONS, "GEMINI.md", Scope.PROJECT),
            Place(documents.SHARED_SKILL, ".agents/skills", Scope.PROJECT),
            *_codex(".codex/", Scope.PROJECT),
            *_gemini(".gemini/", Scope.PROJECT),
        ]
    if kind == "claude-code":
        is_beside = root.name == ".claude" and not os.path.exists(root / CLAUDE_USER_FILE)
        is_beside |= root.name == ".claude" and os.path.exists(root.parent / CLAUDE_USER_FILE)
        user_file = f"../{CLAUDE_USER_FILE}" if is_beside else CLAUDE_USER_FILE
        return [*_claude("", Scope.USER), Place(servers.CLAUDE_SERVER, user_file, table=("mcpServers",))]
    if kind == "codex":
        own = [*_codex("", Scope.USER), Place(documents.CODEX_INSTRUCTIONS, "AGENTS.md")]
        return own + ([Place(documents.CODEX_SKILL, "../.agents/skills")] if root.name == ".codex" else [])
    if kind == "gemini-cli":
        own = [*_gemini("", Scope.USER), Place(documents.GEMINI_INSTRUCTIONS, "GEMINI.md")]
        return own + ([Place(documents.GEMINI_SKILL, "../.agents/skills")] if root.name == ".gemini" else [])
    return []


def files_of(folders: Folders, place: Place) -> list[str]:
    """The files that may hold a place's entries. They need not exist."""
    if not place.is_folder:
        return [place.path]
    if place.dialect.kind == Kind.SKILL:
        return [f"{folder}/{documents.SKILL_FILE}" for folder in folders.children(place.path, folders=True)]
    return list(_markdown_below(folders, place.path, MAX_AGENT_DEPTH))


def stamps(kind: str, root: Path) -> list[tuple[str, str]]:
    """Differs whenever a config may have changed."""
    folders = Folders(root)
    paths = [path for place in places(kind, folders) for path in files_of(folders, place)]
    if kind == "crabtalk":
        paths += [f"{folder}/prompt.md" for folder in folders.children("agents", folders=True)]
    found = list(folders.unreadable.items())
    for path in paths:
        try:
            found.append((path, stamp_of(os.stat(f"{root}/{path}"))))
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError as error:
            found.append((path, str(error.errno)))
    return found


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
    return is_personal and folder.is_dir() and bool(stamps("claude-code", folder))


def _claude(prefix: str, scope: Scope) -> Iterator[Place]:
    yield Place(documents.CLAUDE_AGENT, f"{prefix}agents", scope)
    yield Place(documents.CLAUDE_SKILL, f"{prefix}skills", scope)
    yield Place(documents.CLAUDE_INSTRUCTIONS, f"{prefix}CLAUDE.md", scope)


def _codex(prefix: str, scope: Scope) -> Iterator[Place]:
    yield Place(servers.CODEX_SERVER, f"{prefix}config.toml", scope, ("mcp_servers",))
    yield Place(documents.CODEX_SKILL, f"{prefix}skills", scope)


def _gemini(prefix: str, scope: Scope) -> Iterator[Place]:
    yield Place(servers.GEMINI_SERVER, f"{prefix}settings.json", scope, ("mcpServers",))
    yield Place(documents.GEMINI_SKILL, f"{prefix}skills", scope)
    yield Place(documents.GEMINI_AGENT, f"{prefix}agents", scope)


def _crabtalk(folders: Folders) -> Iterator[Place]:
    yield Place(crabtalk.AGENT, CRABTALK_SETTINGS, table=("agents",))
    yield Place(crabtalk.SETTINGS, CRABTALK_CONFIG)
    yield Place(crabtalk.SKILL, "local/skills")
    for folder in ("plugins", "packages"):
        for path in folders.children(folder, folders=False):
            if path.endswith(".toml"):
                yield Place(crabtalk.AGENT, path, Scope.PLUGIN, ("agents",), Path(path).stem)
    for path in folders.children(".cache/repos", folders=True):
        yield Place(crabtalk.SKILL, path, Scope.PLUGIN, holder=Path(path).name)


def _is_folder(child: os.DirEntry[str]) -> bool:
    try:
        return child.is_dir()
    except OSError:  # A link that leads to itself.
        return False


def _markdown_below(folders: Folders, folder: str, depth: int) -> Iterator[str]:
    yield from (path for path in folders.children(folder, folders=False) if path.endswith(".md"))
    for child in folders.children(folder, folders=True) if depth else ():
        if not os.path.islink(folders.root / child):
            yield from _markdown_below(folders, child, depth - 1)
