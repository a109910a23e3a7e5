"""What the agents read in a project's folder."""

from dataclasses import replace

from apps.configfiles.documents import instructions_dialect
from apps.configfiles.entries import Configs, Place
from apps.configfiles.folders import Folders
from apps.configfiles.layouts import TextFile
from apps.configfiles.schema import Scope
from apps.stores.formats.codex import config_schema as codex_schema
from apps.stores.formats.gemini_cli import config_schema as gemini_cli_schema
from apps.stores.formats.gemini_cli import configs as gemini_cli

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


def _places(folders: Folders) -> list[Place]:
    from apps.stores.registry import FORMATS  # The registry imports this module.

    return [*_SHARED_PLACES, *(place for each in FORMATS.values() for place in each.configs.project_places)]


CONFIGS = Configs("project", (SHARED_INSTRUCTIONS, SHARED_SKILL), _places)
