"""The class that a format extends to declare its agent's configs, in its own store and in projects."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from apps.configfiles.entries import Configs, Place
from apps.stores.reading.listing import holds_any


class AgentConfigs(Configs):
    instruction_file = ""  # The name of the agent's usual one.
    project_places: Sequence[Place] = ()  # Those that this agent alone reads.
    project_signs: Sequence[str] = ()  # Files and folders, any of which makes a folder a project.
    home_signs: Sequence[str] = ()  # Paths, any of which makes a folder a person's home and so no project.
    shared_skills: Place | None = None  # How it reads a project's .agents/skills.

    def __init__(self, *, reads_shared_instructions: bool = False) -> None:
        self.reads_shared_instructions = reads_shared_instructions  # A project's AGENTS.md.

    def is_own_folder(self, folder: Path) -> bool:
        """Whether this is a person's folder of the agent, sessions or not. A project's folder for it is not."""
        return False

    def instruction_files(self) -> set[str]:
        return {configs.instruction_file for _, configs in every_agent()}


def every_agent() -> Iterator[tuple[str, AgentConfigs]]:
    """List the formats that declare configs, each with its kind."""
    from apps.stores.registry import FORMATS  # The registry imports the formats, which import this module.

    for kind, store_format in FORMATS.items():
        if isinstance(store_format.configs, AgentConfigs):
            yield kind, store_format.configs


def is_in_a_home(folder: Path, default_places: Callable[[Path, Mapping[str, str]], Iterable[Path]]) -> bool:
    """Whether an agent's folder is where that agent looks for it, or in what looks like someone's home."""
    usual = [*default_places(Path.home(), os.environ), Path.home() / folder.name]
    if str(folder) in map(os.path.realpath, usual):
        return True
    return any(holds_any(folder.parent, *configs.home_signs) for _, configs in every_agent())
