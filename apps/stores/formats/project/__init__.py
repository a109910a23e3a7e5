"""A project's folder: configs that its agents read, and no sessions."""

import os
from pathlib import Path

from apps.stores.format import Format
from apps.stores.formats.claude_code.configs import is_claude_root
from apps.stores.formats.project import configs
from apps.stores.records import Reading

_FOLDERS = frozenset({".claude", ".codex", ".gemini", ".agents"})
_FILES = frozenset({".mcp.json", "CLAUDE.md", "AGENTS.md", "GEMINI.md"})
_SIGNS_OF_A_HOME = (".claude.json", ".claude/projects", ".codex/sessions", ".codex/archived_sessions", ".gemini/tmp")


def find_root(folder: Path) -> Path | None:
    if not any(os.path.exists(folder / name) for name in _FOLDERS | _FILES):
        return None
    if folder == Path(os.path.realpath(Path.home())) or any(os.path.exists(folder / sign) for sign in _SIGNS_OF_A_HOME):
        return None
    return None if _FOLDERS & set(folder.parts) or _is_in_a_store(folder) else folder


def _is_in_a_store(folder: Path) -> bool:
    from apps.stores.registry import FORMATS  # The registry imports this module.

    for place in (folder, *folder.parents):
        if is_claude_root(place):
            return True
        for other in FORMATS.values():
            # One stray file far above a project is no reason to call all that lies below it a store.
            is_likely = place == folder or any(os.path.isdir(place / name) for name in other.folders)
            if other is not FORMAT and is_likely and _root_of(other, place) == place:
                return True
    return False


def _root_of(store_format: Format, place: Path) -> Path | None:
    try:
        return store_format.find_root(place)
    except OSError:
        return None


FORMAT = Format(
    kind="project",
    label="Project folder",
    version=1,
    find_root=find_root,
    list_files=lambda root: (),
    unit_of=lambda root, path: None,
    read=lambda unit, files: Reading(),
    has_sessions=False,
    configs=configs.CONFIGS,
)
