"""The entries that are Markdown files: skills, subagents and instructions."""

import unicodedata
from collections.abc import Iterator
from dataclasses import replace

from apps.stores.configs.data import Fields
from apps.stores.configs.schema import Dialect, Fault, Key, Kind, Level, Scope, Type
from apps.stores.configs.servers import name_rule

SKILL_FILE = "SKILL.md"
STANDARD_SKILL_KEYS = frozenset({"name", "description", "license", "compatibility", "metadata", "allowed-tools"})

_SKILL_KEYS = (
    Key(
        ("description",), "Description", Type.PARAGRAPH, "What it does and when to use it. The agent picks it by this."
    ),
    Key(("allowed-tools",), "Allowed tools", Type.WORDS, advanced=True),
    Key(("license",), "License", advanced=True),
    Key(("compatibility",), "Compatibility", advanced=True),
    Key(("metadata",), "Metadata", Type.MAP, advanced=True),
    Key(("body",), "Instructions", Type.MARKDOWN),
)
_DESCRIPTION = Key(("description",), "Description", Type.PARAGRAPH, "When to hand work to it.", required=True)
_PROMPT = Key(("prompt",), "Prompt", Type.MARKDOWN)
_ALL_TOOLS = "Separated by commas. Without this key it has every tool."
_CLAUDE_AGENT_KEYS = (
    _DESCRIPTION,
    Key(("model",), "Model", suggestions=("inherit", "sonnet", "opus", "haiku"), default="inherit"),
    Key(("maxTurns",), "Max turns", Type.COUNT),
    Key(("tools",), "Tools", Type.WORDS, _ALL_TOOLS),
    Key(("disallowedTools",), "Disallowed tools", Type.WORDS),
    Key(("skills",), "Skills", Type.WORDS, "Loaded when it starts.", refers_to=Kind.SKILL, advanced=True),
    Key(
        ("permissionMode",),
        "Permission mode",
        suggestions=("default", "acceptEdits", "dontAsk", "plan", "bypassPermissions"),
        advanced=True,
    ),
    Key(("memory",), "Memory", suggestions=("user", "project", "local"), advanced=True),
    Key(("isolation",), "Isolation", suggestions=("worktree",), advanced=True),
    Key(("color",), "Colour", advanced=True),
    Key(("background",), "Runs in the background", Type.FLAG, default=False, advanced=True),
    _PROMPT,
)


def skill_name_fault(name: str) -> str:
    name = unicodedata.normalize("NFKC", name)
    if not 1 <= len(name) <= 64:
        return "Use 1 to 64 characters."
    if name != name.lower() or not all(part.isalnum() for part in name.split("-")):
        return "Use lower-case letters and digits, with single hyphens between them."
    return ""


def skill_keys(fields: Fields) -> list[Key]:
    """YAML reads `version: 1.2` as a number and agents take it as text, so metadata may hold either."""
    metadata = fields.get("metadata")
    is_loose = isinstance(metadata, dict) and not all(isinstance(value, str) for value in metadata.values())
    return [key for key in _SKILL_KEYS if not (is_loose and key.name == "metadata")]


def check_skill(folder: str, fields: Fields) -> Iterator[Fault]:
    description = fields.get("description") or ""
    if unicodedata.normalize("NFKC", str(fields.get("name", ""))) != unicodedata.normalize("NFKC", folder):
        yield Fault("name", "The name in the file should equal the folder's name.", Level.RULE)
    if reason := skill_name_fault(folder):
        yield Fault("name", reason, Level.RULE)
    if not description.strip():
        yield Fault("description", "A skill needs a description.", Level.RULE)
    for key, limit in (("description", 1024), ("compatibility", 500)):
        if len(fields.get(key) or "") > limit:
            yield Fault(key, f"Use at most {limit:,} characters.", Level.RULE)
    if any(isinstance(value, dict | list) for value in (fields.get("metadata") or {}).values()):
        yield Fault("metadata", "Values must be text, not lists or tables.", Level.RULE)
    for key in sorted(fields.keys() - STANDARD_SKILL_KEYS - {"body"}):
        yield Fault(key, "This key is not in the Agent Skills standard, so other agents may not take it.", Level.NOTE)


def _check_agent(name: str, fields: Fields) -> Iterator[Fault]:
    if fields.get("permissionMode") == "bypassPermissions":
        yield Fault("permissionMode", "This agent acts without asking for permission.", Level.NOTE)


CLAUDE_SKILL = Dialect(
    "claude-code-skill",
    Kind.SKILL,
    "Claude Code",
    ("claude-code",),
    skill_keys,
    "New sessions use it. Restart a session that has loaded the skill already.",
    check_skill,
    skill_name_fault,
    body="body",
    precedence=(Scope.USER, Scope.PROJECT),
)
CODEX_SKILL = replace(CLAUDE_SKILL, id="codex-skill", label="Codex", tools=("codex",), precedence=())
GEMINI_SKILL = replace(
    CLAUDE_SKILL,
    id="gemini-cli-skill",
    label="Gemini CLI",
    tools=("gemini-cli",),
    precedence=(Scope.PROJECT, Scope.USER),
)
SHARED_SKILL = replace(GEMINI_SKILL, id="shared-skill", label="Codex and Gemini CLI", tools=("codex", "gemini-cli"))

CLAUDE_AGENT = Dialect(
    "claude-code-agent",
    Kind.AGENT,
    "Claude Code",
    ("claude-code",),
    lambda fields: _CLAUDE_AGENT_KEYS,
    "New sessions use it. Restart the sessions that are open.",
    _check_agent,
    name_rule(r"[a-z0-9]+(-[a-z0-9]+)*", "Use lower-case letters and digits, with single hyphens between them."),
    body="prompt",
    precedence=(Scope.PROJECT, Scope.USER),
)
GEMINI_AGENT = replace(
    CLAUDE_AGENT,
    id="gemini-cli-agent",
    label="Gemini CLI",
    tools=("gemini-cli",),
    keys=lambda fields: (_DESCRIPTION, Key(("model",), "Model"), Key(("tools",), "Tools", Type.LIST), _PROMPT),
)

CLAUDE_INSTRUCTIONS = Dialect(
    "claude-code-instructions",
    Kind.INSTRUCTIONS,
    "Claude Code",
    ("claude-code",),
    lambda fields: (Key(("body",), "Instructions", Type.MARKDOWN),),
    "Instructions are read when a session starts. Sessions that are open keep the old ones.",
    body="body",
)
CODEX_INSTRUCTIONS = replace(CLAUDE_INSTRUCTIONS, id="codex-instructions", label="Codex", tools=("codex",))
GEMINI_INSTRUCTIONS = replace(
    CLAUDE_INSTRUCTIONS, id="gemini-cli-instructions", label="Gemini CLI", tools=("gemini-cli",)
)
SHARED_INSTRUCTIONS = replace(
    CLAUDE_INSTRUCTIONS,
    id="shared-instructions",
    label="Any agent",
    tools=("claude-code", "codex", "gemini-cli", "opencode", "vtcode"),
)
