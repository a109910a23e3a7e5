"""What the agents read in a project's folder, put together from what their formats declare."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from itertools import chain

from apps.configfiles.common import instructions_dialect, skill_dialect
from apps.configfiles.data import Fields
from apps.configfiles.draft import Draft
from apps.configfiles.entries import Found, Place
from apps.configfiles.folders import Folders
from apps.configfiles.layouts import NamedSkills, TextFile
from apps.configfiles.schema import Dialect, Fault, Key, Scope
from apps.stores.agent_configs import AgentConfigs, every_agent


class SharedSkills(NamedSkills):
    """Skills that several agents read. Each must suit all of them."""

    def __init__(self, places: dict[str, Place]) -> None:
        """`places` has, by kind of store, the way in which each agent reads them."""
        self.layouts = [place.layout for place in places.values()]
        self.dialects = [place.dialect for place in places.values()]
        label = " and ".join(dialect.label for dialect in self.dialects)
        precedence = max((dialect.precedence for dialect in self.dialects), key=len)
        standard = skill_dialect("shared-skill", label, *places)
        self.dialect = replace(standard, keys=self._keys, check=self._check, precedence=precedence)

    def completed(self, draft: Draft, found: Found, fields: Fields) -> Fields:
        for layout in self.layouts:
            fields = layout.completed(draft, found, fields)
        return fields

    def why_ignored(self, draft: Draft, found: Found) -> str:
        for layout in self.layouts:
            if reason := layout.why_ignored(draft, found):
                return reason
        return ""

    def _keys(self, fields: Fields) -> Iterable[Key]:
        return dict.fromkeys(chain.from_iterable(dialect.keys(fields) for dialect in self.dialects))

    def _check(self, folder: str, fields: Fields) -> Iterable[Fault]:
        return dict.fromkeys(chain.from_iterable(dialect.check(folder, fields) for dialect in self.dialects))


class ProjectConfigs(AgentConfigs):
    instruction_file = "AGENTS.md"
    project_signs = (instruction_file, ".agents")

    @cached_property
    def shared_places(self) -> list[Place]:
        """The places that belong to no one agent. They wait until the registry has every format."""
        readers = [kind for kind, configs in every_agent() if configs.reads_shared_instructions]
        instructions = instructions_dialect("shared-instructions", "Any agent", *readers)
        skills = SharedSkills({kind: each.shared_skills for kind, each in every_agent() if each.shared_skills})
        return [
            Place(instructions, TextFile(), self.instruction_file, Scope.PROJECT),
            Place(skills.dialect, skills, ".agents/skills", Scope.PROJECT),
        ]

    @cached_property
    def dialects(self) -> list[Dialect]:  # type: ignore[override]
        return [place.dialect for place in self.shared_places]

    def places(self, folders: Folders) -> list[Place]:
        places = list(self.shared_places)  # First, because an agent that has to choose prefers a shared skill.
        for _, configs in every_agent():
            places += configs.project_places
        return places
