"""Where each kind of store keeps its configs, as the agents' modules say. Nothing here opens a file."""

import os
from dataclasses import replace
from pathlib import Path

from apps.stores.configs import claude_code, codex, codex_schema, crabtalk_places, gemini_cli, gemini_cli_schema
from apps.stores.configs.documents import instructions_dialect
from apps.stores.configs.draft import CLAUDE_USER_FILE
from apps.stores.configs.entries import Place
from apps.stores.configs.folders import Folders
from apps.stores.configs.layouts import TextFile
from apps.stores.configs.schema import Scope
from apps.stores.listing import stamp_of

PROJECT = "project"
AGENTS = {
    configs.kind: configs
    for configs in (claude_code.CONFIGS, codex.CONFIGS, gemini_cli.CONFIGS, crabtalk_places.CONFIGS)
}
KINDS = frozenset({*AGENTS, PROJECT})

SHARED_INSTRUCTIONS = instructions_dialect(
    "shared-instructions", "Any agent", "claude-code", "codex", "gemini-cli", "opencode", "vtcode"
)
SHARED_SKILL = replace(
    gemini_cli_schema.SKILL,
    id="shared-skill",
    label="Codex and Gemini CLI",
    tools=("codex", "gemini-cli"),
    keys=lambda fields: dict.fromkeys([*gemini_cli_schema.SKILL.keys(fields), *codex_schema.SKILL.keys(fields)]),
    check=codex_schema.SKILL.check,
)
# These come first, because Gemini CLI prefers a shared skill to its own.
_SHARED_PLACES = (
    Place(SHARED_INSTRUCTIONS, TextFile(), "AGENTS.md", Scope.PROJECT),
    Place(SHARED_SKILL, gemini_cli.Skills(), ".agents/skills", Scope.PROJECT),
)


def places(kind: str, folders: Folders) -> list[Place]:
    """Strongest first. Some of their files hold further places, which their layout finds."""
    if kind == PROJECT:
        return [*_SHARED_PLACES, *(place for configs in AGENTS.values() for place in configs.project_places)]
    return AGENTS[kind].own_places(folders) if kind in AGENTS else []


def stamps(kind: str, root: Path) -> list[tuple[str, str]]:
    """Differs whenever a config may have changed."""
    folders = Folders(root)
    paths = [path for place in places(kind, folders) for path in place.layout.files(folders, place)]
    if kind in AGENTS:
        paths += AGENTS[kind].further_files(folders)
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
