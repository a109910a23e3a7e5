"""Every supported format, by kind."""

from importlib import import_module

from apps.stores.format import Format

FOLDERS = [
    "arc_llama",
    "atif",
    "claude_code",
    "codex",
    "crabtalk",
    "gemini_cli",
    "opencode",
    "tinyagents",
    "tinycortex",
    "vtcode",
    "project",
    "repository",
]

_formats: list[Format] = [import_module(f"apps.stores.formats.{folder}").FORMAT for folder in FOLDERS]
FORMATS = {each.kind: each for each in _formats}
DIALECTS = {dialect.id: dialect for each in _formats for dialect in each.configs.dialects}
PROJECT = "project"  # The kind of a project's folder, which has configs and no sessions.
REPOSITORY = "repository"  # The kind of a git repository, whose path may be a URL.
STORE_FORMATS = [each for each in _formats if each.kind != REPOSITORY]  # Those that are looked for in a folder.
