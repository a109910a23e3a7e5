"""Where Codex keeps its configs, and which of them it loads. `config_schema` has what they may hold."""

import os
from collections.abc import Iterator
from dataclasses import replace

from apps.configfiles.data import Fields, dig, table
from apps.configfiles.draft import Draft
from apps.configfiles.entries import Found, Place
from apps.configfiles.folders import Folders
from apps.configfiles.layouts import SKILL_FILE, AgentFolder, NamedSkills, Table, TextFile, name_in
from apps.configfiles.schema import Scope
from apps.configfiles.spans import with_lf
from apps.lib.errors import Conflict
from apps.stores.agent_configs import AgentConfigs
from apps.stores.formats.codex.config_schema import AGENT, DECLARED_AGENT, INSTRUCTIONS, OVERRIDE, SERVER, SKILL

CONFIG_FILE = "config.toml"
OVERRIDE_FILE = "AGENTS.override.md"
MAX_SKILL_DEPTH = 6


class Agents(AgentFolder):
    """A TOML file for each agent. One that `[agents.NAME]` in config.toml points to needs no name of its own."""

    ending = ".toml"

    def read(self, draft: Draft, place: Place, path: str) -> Iterator[Found]:
        fields = draft.data(path)
        declared = _declared_name(draft, place, path)
        if declared:
            place = replace(place, dialect=DECLARED_AGENT)
        yield Found(place, name_in(fields, default=declared), path, (), fields)

    def store(self, draft: Draft, found: Found, fields: Fields) -> None:
        body = found.dialect.body
        if fields.get(body) != found.fields.get(body) and body in fields:
            fields = fields | {body: with_lf(fields[body])}
        draft.assign(found.path, (), fields)

    def remove(self, draft: Draft, found: Found) -> None:
        if name := _declared_name(draft, found.place, found.path):
            raise Conflict(f"[agents.{name}] in {CONFIG_FILE} points to this file. Take it out there first.")
        super().remove(draft, found)


class Skills(NamedSkills):
    """Codex also searches below the folder."""

    def files(self, folders: Folders, place: Place) -> list[str]:
        below = folders.below(place.path, MAX_SKILL_DEPTH, through_links=True)
        return [f"{folder}/{SKILL_FILE}" for folder in below]

    def why_ignored(self, draft: Draft, found: Found) -> str:
        content = draft.content(found.path)
        if content and not content.startswith(b"---"):
            return "Codex skips a skill whose file does not start with ---."
        if draft.folders.link_target(found.path):
            return f"Codex skips a {SKILL_FILE} that is a link. Link its folder instead."
        for store in draft.user_stores(CONFIGS):
            path = found.path if store is draft else draft.folders.full_path(found.path)
            if not _is_enabled(store, found.name, path):
                return f"It is switched off under [[skills.config]] in Codex's own {CONFIG_FILE}."
        return ""


class DeeperSkills(Skills):
    """The skills of a shared folder that lie too deep for any other agent."""

    def files(self, folders: Folders, place: Place) -> list[str]:
        return [path for path in super().files(folders, place) if path.removeprefix(place.path).count("/") > 2]

    def takes_new(self, draft: Draft, place: Place) -> bool:
        return False


class Override(TextFile):
    def why_ignored(self, draft: Draft, found: Found) -> str:
        # A project's counts even when it is blank.
        if found.place.scope == Scope.USER and not found.fields.get("body", "").strip():
            return "It is blank, so Codex reads AGENTS.md."
        return ""

    def cautions(self, draft: Draft, old: Fields, new: Found) -> list[str]:
        if not old and draft.folders.exists("AGENTS.md"):
            return ["Codex will read this file instead of AGENTS.md."]
        return []


def _declared_name(draft: Draft, place: Place, path: str) -> str:
    folder = place.path.removesuffix("agents")
    for name, agent in table(draft.data_if_readable(folder + CONFIG_FILE), "agents").items():
        if _leads_to(draft, folder, dig(agent, ("config_file",)), path):
            return name
    return ""


def _is_enabled(store: Draft, name: str, path: str) -> bool:
    """Whether the last rule that names the skill or its file leaves it on. Only the user's config has a say."""
    rules = dig(store.data_if_readable(CONFIG_FILE), ("skills", "config"))
    if not isinstance(rules, list):
        return True
    for rule in reversed(rules):
        if not isinstance(rule, dict) or {"name", "path"} <= rule.keys():  # Codex passes over one that has both.
            continue
        if rule.get("name") == name or _leads_to(store, "", rule.get("path"), path):
            return rule.get("enabled") is not False
    return True


def _leads_to(draft: Draft, folder: str, written: object, path: str) -> bool:
    """Whether a path that is written in the config file of `folder` is the store's `path`."""
    if not isinstance(written, str) or "\0" in written:
        return False
    if written.startswith("~/") and draft.folders.name == ".codex":
        written = f"..{written[1:]}"
    target = os.path.join(folder, os.path.expanduser(written))
    return draft.folders.real_path(target) == draft.folders.real_path(path)


def _places_in_folder(prefix: str, scope: Scope) -> list[Place]:
    return [
        Place(SERVER, Table(), prefix + CONFIG_FILE, scope, ("mcp_servers",)),
        Place(SKILL, Skills(), f"{prefix}skills", scope),
        Place(AGENT, Agents(), f"{prefix}agents", scope),
    ]


class CodexConfigs(AgentConfigs):
    dialects = (SERVER, AGENT, DECLARED_AGENT, SKILL, INSTRUCTIONS, OVERRIDE)
    instruction_file = "AGENTS.md"
    project_places = (
        *_places_in_folder(".codex/", Scope.PROJECT),
        Place(SKILL, DeeperSkills(), ".agents/skills", Scope.PROJECT),
        Place(OVERRIDE, Override(), OVERRIDE_FILE, Scope.LOCAL),
    )
    project_signs = (".codex",)
    home_signs = (".codex/sessions", ".codex/archived_sessions")
    shared_skills = Place(SKILL, Skills(), ".agents/skills", Scope.PROJECT)
    switch_files = (CONFIG_FILE,)

    def places(self, folders: Folders) -> list[Place]:
        places = _places_in_folder("", Scope.USER)
        places += [Place(INSTRUCTIONS, TextFile(), self.instruction_file), Place(OVERRIDE, Override(), OVERRIDE_FILE)]
        if folders.name == ".codex":
            places.append(Place(SKILL, Skills(), "../.agents/skills"))
        return places

    def known_projects(self, draft: Draft) -> list[str]:
        trusted = []
        for folder, project in table(draft.data_if_readable(CONFIG_FILE), "projects").items():
            if dig(project, ("trust_level",)) == "trusted" and folder.isprintable() and os.path.isabs(folder):
                trusted.append(folder)
        return trusted


CONFIGS = CodexConfigs(reads_shared_instructions=True)
