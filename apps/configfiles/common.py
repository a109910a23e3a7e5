"""The keys, checks and dialects that agents share: of MCP servers, instructions and the Agent Skills standard."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from apps.configfiles.data import Fields, table
from apps.configfiles.schema import ConfigKind, Dialect, Fault, Key, Level, Type

STANDARD_SKILL_KEYS = frozenset({"name", "description", "license", "compatibility", "metadata", "allowed-tools"})

ONE_A_LINE = "One a line."
COMMAND_KEYS = (
    Key(("command",), "Command", transport="stdio", runs=True, locates=True),
    Key(("args",), "Arguments", Type.LIST, ONE_A_LINE, transport="stdio", runs=True),
    Key(("env",), "Environment", Type.MAP, transport="stdio", runs=True),
)
CWD = Key(("cwd",), "Working folder", transport="stdio", advanced=True)
URL = Key(("url",), "URL", transport="remote", locates=True)
HEADERS = Key(("headers",), "Headers", Type.MAP, transport="remote")
DESCRIPTION = Key(("description",), "Description", Type.PARAGRAPH, "When to hand work to it.", required=True)
PROMPT = Key(("prompt",), "Prompt", Type.MARKDOWN)

_BODY = Key(("body",), "Instructions", Type.MARKDOWN)
_PURPOSE = replace(DESCRIPTION, help="What it does and when to use it. The agent picks it by this.")


def name_rule(pattern: str, message: str) -> Callable[[str], str]:
    return lambda name: "" if re.fullmatch(pattern, name, re.ASCII) else message


def any_value(value: Any) -> str:
    return ""


def must_be_table(value: Any) -> str:
    return "" if isinstance(value, dict) else "Must be a table."


def must_be_positive(value: Any) -> str:
    if type(value) is int and 0 < value < 2**63:
        return ""
    return "Must be a whole number, 1 or more."


def url_faults(field: str, url: str, level: Level = Level.ERROR) -> Iterator[Fault]:
    if not re.match(r"https?://\S|\$", url):
        yield Fault(field, "Must start with http:// or https://.", level)


def skill_name_fault(name: str) -> str:
    name = unicodedata.normalize("NFKC", name)
    if not 1 <= len(name) <= 64:
        return "Use 1 to 64 characters."
    if name != name.lower() or not all(part.isalnum() for part in name.split("-")):
        return "Use lower-case letters and digits, with single hyphens between them."
    return ""


def skill_keys(fields: Fields, *, needs_description: bool = False) -> Iterator[Key]:
    """List a skill's keys. An agent that needs a description passes over faults in the other keys."""
    level = Level.RULE if needs_description else Level.ERROR
    yield replace(_PURPOSE, required=needs_description)
    yield Key(("allowed-tools",), "Allowed tools", Type.WORDS, advanced=True, level=level)
    yield Key(("license",), "License", advanced=True, level=level)
    yield Key(("compatibility",), "Compatibility", advanced=True, level=level)
    # YAML reads `version: 1.2` as a number and agents take it as text, so metadata may hold either.
    if all(isinstance(value, str) for value in table(fields, "metadata").values()):
        yield Key(("metadata",), "Metadata", Type.MAP, advanced=True, level=level)
    yield _BODY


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


def skill_dialect(dialect_id: str, label: str, *read_by: str) -> Dialect:
    advice = "New sessions use it. Restart a session that has loaded the skill already."
    return Dialect(
        dialect_id, ConfigKind.SKILL, label, read_by, skill_keys, advice, check_skill, skill_name_fault, "body"
    )


def instructions_dialect(dialect_id: str, label: str, *read_by: str) -> Dialect:
    advice = "Instructions are read when a session starts. Sessions that are open keep the old ones."
    return Dialect(dialect_id, ConfigKind.INSTRUCTIONS, label, read_by, lambda fields: [_BODY], advice, body="body")
