"""Where Gemini CLI keeps its configs, and which of them it loads. `config_schema` has what they may hold."""

import re
from collections.abc import Iterator
from dataclasses import replace

from apps.configfiles import front_matter, yaml
from apps.configfiles.data import Fields, Unparsable, dig
from apps.configfiles.draft import Draft
from apps.configfiles.entries import Found, Place
from apps.configfiles.folders import Folders
from apps.configfiles.layouts import AgentFolder, NamedSkills, Table, TextFile, name_in
from apps.configfiles.schema import Scope
from apps.lib.decoding import has_mark
from apps.stores.agent_configs import AgentConfigs
from apps.stores.formats.gemini_cli.config_schema import AGENT, INSTRUCTIONS, LISTED_AGENT, SERVER, SKILL

SETTINGS_FILE = "settings.json"
ENABLEMENT_FILE = "mcp-server-enablement.json"

_LIST_OF_AGENTS = re.compile(r"\s*---\s*\n(?:\s*#.*\n)*\s*- ")
_LATE_START = "Gemini CLI skips a file that does not start with ---."


class Servers(Table):
    def why_ignored(self, draft: Draft, found: Found) -> str:
        if has_mark(draft.content(found.path) or b""):
            return f"Gemini CLI cannot read a {SETTINGS_FILE} that starts with a byte-order mark."
        name = found.name.lower()
        if name in _listed(draft, found, "mcp", "excluded"):
            return f"It is listed under mcp.excluded in {SETTINGS_FILE}."
        allowed = _names(_settings(draft, found), "mcp", "allowed")
        if allowed and name not in allowed:
            return f"It is not listed under mcp.allowed in {SETTINGS_FILE}."
        for store in draft.user_stores(CONFIGS):
            if dig(store.data_if_readable(ENABLEMENT_FILE), (name, "enabled")) is False:
                return f"It is switched off in {ENABLEMENT_FILE}."
        return ""


class Agents(AgentFolder):
    """Gemini CLI reads only the folder's own files, and not those whose names start with an underscore."""

    def files(self, folders: Folders, place: Place) -> list[str]:
        paths = folders.children(place.path, folders=False, ending=".md")
        return [path for path in paths if not path.startswith(f"{place.path}/_")]

    def read(self, draft: Draft, place: Place, path: str) -> Iterator[Found]:
        text = draft.text(path)
        if not _LIST_OF_AGENTS.match(text):
            yield from super().read(draft, place, path)
            return
        agents = yaml.parse(f"agents:\n{front_matter.split(text).head}")["agents"]
        for index, fields in enumerate(agents):
            if not isinstance(fields, dict):
                raise Unparsable("an item of its list of agents is not a table")
            yield Found(replace(place, dialect=LISTED_AGENT), name_in(fields), path, (index,), fields)

    def why_ignored(self, draft: Draft, found: Found) -> str:
        if _starts_late(draft, found):
            return _LATE_START
        if draft.folders.link_target(found.path):
            return "Gemini CLI skips an agent's file that is a link."
        if not found.at and not yaml.is_strict(front_matter.split(draft.text(found.path)).head):
            return "Gemini CLI skips it, because its front matter repeats a key or has a value that needs quotes."
        if dig(_settings(draft, found), ("agents", "overrides", found.name, "enabled")) is False:
            return f"It is switched off under agents.overrides in {SETTINGS_FILE}."
        return ""


class Skills(NamedSkills):
    def completed(self, draft: Draft, found: Found, fields: Fields) -> Fields:
        return {"name": found.name} | super().completed(draft, found, fields)

    def why_ignored(self, draft: Draft, found: Found) -> str:
        if _starts_late(draft, found):
            return _LATE_START
        if found.name.lower() in _listed(draft, found, "skills", "disabled"):
            return f"Gemini CLI has it under skills.disabled in {SETTINGS_FILE}."
        return ""


def _starts_late(draft: Draft, found: Found) -> bool:
    text = draft.text(found.path)
    return bool(text) and not text.startswith("---")


def _settings(draft: Draft, found: Found) -> Fields:
    if found.place.scope == Scope.USER:
        return draft.data_if_readable(SETTINGS_FILE)
    return draft.data_if_readable(f".gemini/{SETTINGS_FILE}")


def _listed(draft: Draft, found: Found, *path: str) -> list[str]:
    """Join a list of the entry's own settings with the user's, as Gemini CLI does."""
    names = _names(_settings(draft, found), *path)
    for store in draft.user_stores(CONFIGS):
        names += _names(store.data_if_readable(SETTINGS_FILE), *path)
    return names


def _names(settings: Fields, *path: str) -> list[str]:
    names = dig(settings, path)
    if not isinstance(names, list):
        return []
    return [str(name).lower() for name in names]


def _places_in_folder(prefix: str, scope: Scope) -> list[Place]:
    return [
        Place(SERVER, Servers(), prefix + SETTINGS_FILE, scope, ("mcpServers",)),
        Place(SKILL, Skills(), f"{prefix}skills", scope),
        Place(AGENT, Agents(), f"{prefix}agents", scope),
    ]


class GeminiCliConfigs(AgentConfigs):
    dialects = (SERVER, AGENT, LISTED_AGENT, SKILL, INSTRUCTIONS)
    instruction_file = "GEMINI.md"
    project_places = (
        *_places_in_folder(".gemini/", Scope.PROJECT),
        Place(INSTRUCTIONS, TextFile(), instruction_file, Scope.PROJECT),
    )
    project_signs = (".gemini", instruction_file)
    home_signs = (".gemini/tmp",)
    shared_skills = Place(SKILL, Skills(), ".agents/skills", Scope.PROJECT)
    switch_files = (SETTINGS_FILE, ENABLEMENT_FILE)

    def places(self, folders: Folders) -> list[Place]:
        places = [*_places_in_folder("", Scope.USER), Place(INSTRUCTIONS, TextFile(), self.instruction_file)]
        if folders.name == ".gemini":
            places.insert(0, Place(SKILL, Skills(), "../.agents/skills"))  # It prefers these to its own.
        return places


CONFIGS = GeminiCliConfigs(reads_shared_instructions=True)
