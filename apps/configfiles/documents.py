"""What the Markdown entries of all agents have in common, and the Agent Skills standard."""

import unicodedata
from collections.abc import Iterator
from dataclasses import replace

from apps.configfiles.data import Fields
from apps.configfiles.schema import Dialect, Fault, Key, Kind, Level, Type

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
DESCRIPTION = Key(("description",), "Description", Type.PARAGRAPH, "When to hand work to it.", required=True)
PROMPT = Key(("prompt",), "Prompt", Type.MARKDOWN)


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


def described_skill_keys(fields: Fields) -> list[Key]:
    """For an agent that skips a skill with no description, and passes over the keys that it does not need."""
    keys = []
    for key in skill_keys(fields):
        if key.name == "description":
            keys.append(replace(key, required=True))
        elif key.name == "body":
            keys.append(key)
        else:
            keys.append(replace(key, level=Level.RULE))
    return keys


def skill_dialect(dialect_id: str, label: str, *tools: str) -> Dialect:
    advice = "New sessions use it. Restart a session that has loaded the skill already."
    return Dialect(dialect_id, Kind.SKILL, label, tools, skill_keys, advice, check_skill, skill_name_fault, body="body")


def instructions_dialect(dialect_id: str, label: str, *tools: str) -> Dialect:
    keys = (Key(("body",), "Instructions", Type.MARKDOWN),)
    advice = "Instructions are read when a session starts. Sessions that are open keep the old ones."
    return Dialect(dialect_id, Kind.INSTRUCTIONS, label, tools, lambda fields: keys, advice, body="body")
