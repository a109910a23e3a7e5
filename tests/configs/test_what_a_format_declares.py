"""A new agent's configs need nothing outside its own format."""

from dataclasses import replace

import pytest

from apps.configfiles.common import instructions_dialect, skill_dialect
from apps.configfiles.draft import Draft
from apps.configfiles.entries import Place
from apps.configfiles.layouts import NamedSkills, TextFile
from apps.configfiles.reading import read_configs
from apps.configfiles.schema import Fault, Scope
from apps.stores.agent_configs import AgentConfigs
from apps.stores.discovery import find_stores
from apps.stores.formats.project.configs import ProjectConfigs
from apps.stores.registry import FORMATS

RULES = instructions_dialect("quill-rules", "Quill", "quill")
SKILL = replace(skill_dialect("quill-skill", "Quill", "quill"), check=lambda *_: [Fault("name", "Quill objects.")])


class QuillConfigs(AgentConfigs):
    dialects = (RULES, SKILL)
    instruction_file = "QUILL.md"
    project_places = (Place(RULES, TextFile(), ".quill/QUILL.md", Scope.PROJECT),)
    project_signs = (".quill",)
    home_signs = (".quill/chats",)
    shared_skills = Place(SKILL, NamedSkills(), ".agents/skills", Scope.PROJECT)


@pytest.fixture
def quill(monkeypatch):
    configs = QuillConfigs(reads_shared_instructions=True)
    store_format = replace(FORMATS["project"], kind="quill", find_root=lambda folder: None, configs=configs)
    monkeypatch.setitem(FORMATS, "quill", store_format)


def write(path, text="Text.\n"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def test_its_signs_tell_a_project_from_a_home(quill, tmp_path):
    for path in ("shop/.quill/QUILL.md", "home/.quill/QUILL.md", "home/.quill/chats/one"):
        write(tmp_path / path)

    assert find_stores(tmp_path, "project") == [("project", tmp_path / "shop")]


@pytest.mark.parametrize(("kind", "file"), [("codex", ".codex/config.toml"), ("gemini-cli", ".gemini/settings.json")])
def test_a_projects_folder_for_an_agent_is_no_store_even_outside_a_repository(tmp_path, kind, file):
    for path in (f"shop/{file}", f"copied-home/{file}", "copied-home/.claude.json"):
        write(tmp_path / path, "")

    assert find_stores(tmp_path / "shop") == [("project", tmp_path / "shop")]
    assert find_stores(tmp_path, kind) == [(kind, (tmp_path / "copied-home" / file).parent)]


def test_a_project_has_its_places_and_shares_instructions_and_skills_with_it(quill, tmp_path):
    write(tmp_path / ".quill/QUILL.md")
    write(tmp_path / "AGENTS.md")
    write(tmp_path / ".agents/skills/notes/SKILL.md", "---\nname: notes\ndescription: Notes.\n---\n")

    instructions, skill, own = read_configs(Draft(ProjectConfigs(), tmp_path)).entries

    assert own.dialect is RULES
    assert instructions.dialect.id == "shared-instructions"
    assert {"claude-code", "codex", "gemini-cli", "opencode", "vtcode", "quill"} <= set(instructions.dialect.read_by)
    assert (skill.dialect.id, skill.dialect.label) == ("shared-skill", "Codex and Gemini CLI and Quill")
    assert skill.faults == [Fault("name", "Quill objects.")]


@pytest.mark.parametrize(("target", "is_read"), [("QUILL.md", True), ("CLAUDE.md", True), ("NOTES.md", False)])
def test_an_instruction_file_may_be_a_link_to_that_of_any_agent(quill, tmp_path, target, is_read):
    write(tmp_path / target)
    (tmp_path / "store").mkdir()
    (tmp_path / "store/AGENTS.md").symlink_to(tmp_path / target)

    inventory = read_configs(Draft(FORMATS["codex"].configs, tmp_path / "store"))

    assert (bool(inventory.entries), bool(inventory.problems)) == (is_read, not is_read)
