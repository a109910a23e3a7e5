"""The class that a format extends to declare its agent's configs, in its own store and in projects."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from apps.configfiles.entries import Configs, Place


class AgentConfigs(Configs):
    instruction_file = ""  # The name of the agent's usual one.
    project_places: Sequence[Place] = ()  # Those that this agent alone reads.
    project_signs: Sequence[str] = ()  # Files and folders, any of which makes a folder a project.
    home_signs: Sequence[str] = ()  # Paths, any of which makes a folder a person's home and so no project.
    reads_shared_instructions = False  # A project's AGENTS.md.
    shared_skills: Place | None = None  # How it reads a project's .agents/skills.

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
