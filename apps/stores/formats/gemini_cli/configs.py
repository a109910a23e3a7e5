"""Where Gemini CLI keeps its configs, and which of them it loads. `gemini_cli_schema` has what they may hold."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import replace

from apps.configfiles import front_matter, yaml
from apps.configfiles.data import Fields, Unparsable, dig
from apps.configfiles.draft import Draft
from apps.configfiles.entries import Configs, Found, Place
from apps.configfiles.folders import Folders
from apps.configfiles.layouts import SKILL_FILE, AgentFolder, SkillFolders, Table, TextFile, name_in
from apps.configfiles.schema import Scope
from apps.stores.formats.gemini_cli import config_schema
from apps.stores.formats.gemini_cli.config_schema import AGENT, INSTRUCTIONS, LISTED_AGENT, SERVER, SKILL

SETTINGS_FILE = "settings.json"
ENABLEMENT_FILE = "mcp-server-enablement.json"

_LIST_OF_AGENTS = re.compile(r"\s*---\s*\n(?:\s*#.*\n)*\s*- ")
_LATE_START = "Gemini CLI skips a file that does not start with ---."


class Servers(Table):
    def why_ignored(self, draft: Draft, found: Found) -> str:
        if draft.has_mark(found.path):
            return f"Gemini CLI cannot read a {SETTINGS_FILE} that starts with a byte-order mark."
        name = found.name.lower()
        if name in _listed(draft, found, "mcp", "excluded"):
            return f"It is listed under mcp.excluded in {SETTINGS_FILE}."
        allowed = _listed(draft, found, "mcp", "allowed")
        if allowed and name not in allowed:
            return f"It is not listed under mcp.allowed in {SETTINGS_FILE}."
        switches = draft.data_if_readable(ENABLEMENT_FILE) if found.place.scope == Scope.USER else {}
        if dig(switches, (name, "enabled")) is False:
            return f"It is switched off in {ENABLEMENT_FILE}."
        return ""


class Agents(AgentFolder):
    """Only the folder's own files, without those whose names start with an underscore."""

    def files(self, folders: Folders, place: Place) -> list[str]:
        paths = folders.children(place.path, folders=False)
        return [path for path in paths if path.endswith(".md") and not path.startswith(f"{place.path}/_")]

    def read(self, draft: Draft, place: Place, path: str) -> Iterator[Found]:
        text = draft.text(path) or ""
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
        if not found.at and not yaml.is_strict(front_matter.split(draft.text(found.path) or "").head):
            return "Gemini CLI skips it, because its front matter repeats a key or has a value that needs quotes."
        if dig(_settings(draft, found), ("agents", "overrides", found.name, "enabled")) is False:
            return f"It is switched off under agents.overrides in {SETTINGS_FILE}."
        return ""


class Skills(SkillFolders):
    """Gemini CLI knows a skill by the name in its file."""

    def files(self, folders: Folders, place: Place) -> list[str]:
        return [*super().files(folders, place), f"{place.path}/{SKILL_FILE}"]

    def handle(self, found: Found) -> str:
        return found.name

    def completed(self, draft: Draft, found: Found, fields: Fields) -> Fields:
        return {"name": found.name} | super().completed(draft, found, fields)

    def why_ignored(self, draft: Draft, found: Found) -> str:
        if _starts_late(draft, found):
            return _LATE_START
        if found.name.lower() in _listed(draft, found, "skills", "disabled"):
            return f"Gemini CLI has it under skills.disabled in {SETTINGS_FILE}."
        return ""


def _starts_late(draft: Draft, found: Found) -> bool:
    content = (draft.content(found.path) or b"").removeprefix(codecs.BOM_UTF8)
    return bool(content) and not content.startswith(b"---")


def _settings(draft: Draft, found: Found) -> Fields:
    return draft.data_if_readable(SETTINGS_FILE if found.place.scope == Scope.USER else f".gemini/{SETTINGS_FILE}")


def _listed(draft: Draft, found: Found, *path: str) -> list[str]:
    names = dig(_settings(draft, found), path)
    return [str(name).lower() for name in names] if isinstance(names, list) else []


def _places_in_folder(prefix: str, scope: Scope) -> list[Place]:
    return [
        Place(SERVER, Servers(), prefix + SETTINGS_FILE, scope, ("mcpServers",)),
        Place(SKILL, Skills(), f"{prefix}skills", scope),
        Place(AGENT, Agents(), f"{prefix}agents", scope),
    ]


def _own_places(folders: Folders) -> list[Place]:
    places = [*_places_in_folder("", Scope.USER), Place(INSTRUCTIONS, TextFile(), "GEMINI.md")]
    if folders.name == ".gemini":
        places.insert(0, Place(SKILL, Skills(), "../.agents/skills"))  # It prefers these to its own.
    return places


CONFIGS = Configs(
    config_schema.KIND,
    (SERVER, AGENT, LISTED_AGENT, SKILL, INSTRUCTIONS),
    _own_places,
    project_places=(
        *_places_in_folder(".gemini/", Scope.PROJECT),
        Place(INSTRUCTIONS, TextFile(), "GEMINI.md", Scope.PROJECT),
    ),
    further_files=lambda folders: [ENABLEMENT_FILE],
)
