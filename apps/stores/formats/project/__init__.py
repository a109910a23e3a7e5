"""A project's folder: configs that its agents read, and no sessions."""

import os
from contextlib import suppress
from pathlib import Path

from apps.stores.agent_configs import every_agent
from apps.stores.format import Format
from apps.stores.formats.project.configs import ProjectConfigs
from apps.stores.reading.listing import holds_any
from apps.stores.records import Reading


def find_root(folder: Path) -> Path | None:
    project_signs: set[str] = set()
    home_signs: set[str] = set()
    for _, configs in every_agent():
        project_signs.update(configs.project_signs)
        home_signs.update(configs.home_signs)
    if not holds_any(folder, *project_signs) or holds_any(folder, *home_signs):
        return None
    is_in_an_agents_folder = not project_signs.isdisjoint(folder.parts)
    if is_in_an_agents_folder or str(folder) == os.path.realpath(Path.home()) or _is_in_a_store(folder):
        return None
    return folder


def _is_in_a_store(folder: Path) -> bool:
    from apps.stores.registry import FORMATS  # The registry imports this module.

    for place in (folder, *folder.parents):
        if any(configs.is_own_folder(place) for _, configs in every_agent()):
            return True
        for other in FORMATS.values():
            # One stray file far above a project is no reason to call all that lies below it a store.
            is_likely = place == folder or any(os.path.isdir(place / name) for name in other.folders)
            with suppress(OSError):
                if other is not FORMAT and is_likely and other.find_root(place) == place:
                    return True
    return False


FORMAT = Format(
    kind="project",
    label="Project folder",
    version=1,
    find_root=find_root,
    list_files=lambda root: (),
    unit_of=lambda root, path: None,
    read=lambda unit, files: Reading(),
    has_sessions=False,
    configs=ProjectConfigs(),
)
