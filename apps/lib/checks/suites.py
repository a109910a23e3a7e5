"""Telling whether two checks of a kind are of the same thing, so that the later one answers the earlier."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from apps.lib.checks.commands import Purpose
from apps.lib.checks.kinds import CheckKind
from apps.lib.hashing import digest

_PROGRAMS = {
    "python": """pytest py.test unittest nose2 behave manage.py django-admin django tox nox pdm pipenv hatch poe ruff
        flake8 pylint black isort mypy dmypy pyright basedpyright ty uv poetry""",
    "javascript": """npm pnpm yarn bun deno turbo nx lerna node tsx jest vitest mocha ava jasmine karma playwright
        cypress ng react-scripts eslint oxlint biome prettier stylelint tsc tsgo vue-tsc vite next webpack""",
    "go": "go gotestsum ginkgo golangci-lint staticcheck gofmt gofumpt goimports mage",
    "rust": "cargo rustfmt",
    "java": "mvn mvnw gradle gradlew sbt javac",
    "ruby": "rspec rails rake rubocop standardrb",
    "dotnet": "dotnet msbuild",
}
_LANGUAGES = {program: language for language, programs in _PROGRAMS.items() for program in programs.split()}
# Other names under which the same thing is checked.
_SAME_AS = {
    **dict.fromkeys(("py.test", "unittest", "nose2", "manage.py test", "django-admin test", "django test"), "pytest"),
    **dict.fromkeys(("gotestsum", "ginkgo"), "go test"),
    **dict.fromkeys(("cargo t", "cargo nextest run"), "cargo test"),
    **dict.fromkeys(("biome lint", "biome ci"), "biome check"),
    "react-scripts test": "jest",
    "dmypy run": "mypy",
    "cargo b": "cargo build",
}
# The lines by which a task's output names its test tool.
_TEST_TOOLS = {
    "pytest": re.compile(r"\b\d+ (?:passed|failed|errors?)(?:, \d+ \w+){0,8} in \d|^Ran \d+ tests? in "),
    "jest": re.compile(r"\bTest Suites: +\d"),
    "vitest": re.compile(r"\bTest Files +\d"),
    "playwright test": re.compile(r"^Running \d+ tests? using \d+ worker|^\d+ passed \([\d.]+m?s?\)$"),
    "go test": re.compile(r"\b(?:ok|FAIL) *\t|--- (?:FAIL|PASS): "),
    "cargo test": re.compile(r"\btest result: "),
    "rspec": re.compile(r"^\d+ examples?, \d+ failure"),
}
_FORMATTERS = {
    *("black", "isort", "ruff format", "cargo fmt", "rustfmt", "deno fmt", "gofmt", "gofumpt", "goimports"),
    *("prettier", "dotnet format"),
}


class Suite(NamedTuple):
    """What one command checked. It holds none of a session's own words."""

    command: int  # A digest of its name.
    tools: Sequence[str]  # Empty for a task that does not show its tools.
    language: str  # Empty where it may be any, as for make.

    def answers(self, earlier: "Suite") -> bool:
        """Whether this run takes the place of an earlier one. A task may have run any tool of its language."""
        if self.command == earlier.command:
            return True
        if self.tools and earlier.tools:
            return not set(self.tools).isdisjoint(earlier.tools)
        if _FORMATTERS.intersection(self.tools):
            return False
        return self.language == earlier.language or not self.language or not earlier.language


def suite_of(purpose: Purpose, kind: CheckKind, lines: Sequence[str]) -> Suite:
    tools = []
    if purpose.tool:
        tools = [_SAME_AS.get(purpose.tool, purpose.tool)]
    elif kind is CheckKind.TEST:
        tools = [tool for tool, pattern in _TEST_TOOLS.items() if any(map(pattern.search, lines))]
    name = purpose.tool or purpose.task
    languages = {_LANGUAGES.get(each.partition(" ")[0], "") for each in tools or [name]}
    language = languages.pop() if len(languages) == 1 else ""
    return Suite(digest(name.encode(errors="replace")), tools, language)
