"""The tasks that a runner such as make or npm was given, and the kind of check that a task's name suggests."""

import re

from apps.lib.checks.kinds import CheckKind
from apps.lib.shell.wrappers import Words, after_options

# Each runner, with those of its options that take the next word as their value.
_RUNNERS = {
    "make gmake": "-C -f -I -l -o --directory --file",
    "just task rake mage invoke inv poe": "-d -f -t --dir --justfile --taskfile --working-directory",
    "mise": "-C -E -j --cd --env --jobs",
    "npm": "-C -w --prefix --workspace",
    "pnpm yarn bun deno": "-C -F --cwd --dir --filter",
    "turbo nx lerna moon": "-F -p --filter --projects --scope",
    "composer hatch pdm pipenv pixi rye": "-d -e",
    "gradle gradlew": "-p -x --exclude-task --project-dir --tests",
    "mvn mvnw": "-f -P -pl -rf -s -T --projects",
    "sbt": "",
}
_VALUED_OPTIONS = {name: options.split() for names, options in _RUNNERS.items() for name in names.split()}
_TAKE_SEVERAL = {"make", "gmake", "just", "task", "rake", "mage", "turbo", "gradle", "gradlew", "mvn", "mvnw", "sbt"}
# tox and nox take their tasks as the values of these options.
_TASK_OPTIONS = {"tox": ("-e", "-m", "-f"), "nox": ("-s", "-e", "-t", "--session", "--sessions", "--tags")}
_PYTHON_VERSION = re.compile(r"(?:py|pypy)?[\d.]*(?:-.*)?")
_LEADING_WORDS = {"run", "run-script", "r", "task", "run-many", "affected", "workspaces", "foreach", "exec"}
_OWN_COMMANDS = {"add", "install", "i", "remove", "uninstall", "update", "view", "info", "ls", "list", "tasks", "why"}

_WORD = re.compile(r"[A-Z]?[a-z]+(?:2[a-z])?|[A-Z]+(?![a-z])")
_KIND_WORDS = {
    CheckKind.TYPES: "typecheck typechecks typechecking tsc mypy pyright",
    CheckKind.LINT: "lint lints linter eslint clippy vet rubocop ruff shellcheck stylelint checkstyle detekt ktlint",
    CheckKind.TEST: "test tests spec specs pytest unittest jest vitest rspec e2e",
    CheckKind.BUILD: "build compile assemble classes",
}
_KINDS = {word: kind for kind, words in _KIND_WORDS.items() for word in words.split()}
_TYPE_WORDS = {"type", "types", "typing"}
_FORMAT_WORDS = {"fmt", "format", "formatting", "prettier", "spotless", "style"}
_CHECK_WORDS = {"check", "checks", "verify", "validate", "ci", "precommit", "preflight", "qa"}
_CHORE_WORDS = {"clean", "list", "watch", "open", "report", "log", "logs", "help"}
# `test:server` may test the server, or start one for tests. Only its output tells.
_ACTION_WORDS = {
    *("setup", "install", "generate", "gen", "update", "create", "new", "seed", "prepare", "reset", "deps"),
    *("serve", "server", "start", "stop", "up", "down", "deploy", "publish"),
}
_FIXTURE_WORDS = {"db", "database", "data", "env", "fixtures", "image", "certs", "services"}
_SERVERS = {"dev", "preview", "storybook"}  # Alone. `build:dev` is a build.


def tasks_of(program: str, words: Words) -> list[str] | None:
    """Return the tasks that a command names, or None if its program is not a runner."""
    if program in _TASK_OPTIONS:
        return _environments(words, _TASK_OPTIONS[program])
    if program not in _VALUED_OPTIONS:
        return None
    operands = _operands(words, _VALUED_OPTIONS[program])
    if program == "npm" and operands[:1] in (["t"], ["ci"]):
        return ["test"] if operands[0] == "t" else []
    if program == "yarn" and operands[:1] == ["workspace"]:
        del operands[:2]
    if operands and operands[0] in _OWN_COMMANDS and program not in _TAKE_SEVERAL:
        return []
    while operands and operands[0] in _LEADING_WORDS:
        del operands[0]
    if program in _TAKE_SEVERAL:
        return operands
    # mise runs several tasks when `:::` parts them.
    return [task for before, task in zip([":::", *operands], operands, strict=False) if before == ":::"]


def kind_of_task(name: str) -> CheckKind | None:
    """Tell a kind from the words of a name such as `test:unit`, `check-types` or `:app:compileJava`."""
    words = _words(name)
    if is_chore(name) or _ACTION_WORDS.intersection(words):
        return None
    is_checking = not _CHECK_WORDS.isdisjoint(words)
    if _TYPE_WORDS.intersection(words) and (is_checking or words[0] in ("test", "lint") or len(words) == 1):
        return CheckKind.TYPES
    if _FORMAT_WORDS.intersection(words) and is_checking:
        return CheckKind.LINT
    kind = next((_KINDS[word] for word in words if word in _KINDS), None)
    if kind is CheckKind.TEST and ("compile" in words or "classes" in words):
        return CheckKind.BUILD
    if kind is CheckKind.TEST and _FIXTURE_WORDS.intersection(words):
        return None
    return kind


def is_chore(name: str) -> bool:
    """Whether a task's name says that it checks nothing, as `dev` and `test:watch` do. A file's name is no task."""
    if name in _SERVERS or name.endswith((".js", ".mjs", ".ts", ".tsx")):
        return True
    words = _words(name)
    if _CHORE_WORDS.intersection(words):
        return True
    names_tests = any(_KINDS.get(word) is CheckKind.TEST for word in words)
    return bool(_ACTION_WORDS.intersection(words)) and not names_tests


def is_general_check(name: str) -> bool:
    """Whether a task's name, such as `check` or `ci`, says that it checks and not what."""
    words = _words(name)
    return bool(words) and words[0] in _CHECK_WORDS and not is_chore(name)


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name[:200])]


def _environments(words: Words, options: Words) -> list[str]:
    """List what tox or nox was asked to run. A version of Python, or no name at all, stands for the tests."""
    if "-l" in words or words[1:2] in (("list",), ("config",), ("devenv",)):
        return ["list"]
    names = []
    option = ""
    for word in words[1:]:
        if word.startswith("--"):
            option, _, word = word.partition("=")
        elif word.startswith("-"):
            option = word[:2]
            word = word[2:].removeprefix("=")
        if word and option in options:
            names += word.split(",")
    return ["test" if _PYTHON_VERSION.fullmatch(name) else name for name in names] or ["test"]


def _operands(words: Words, valued: list[str]) -> list[str]:
    """List the words that are no option, count or assignment. Those after `--` are the task's own."""
    if "--" in words:
        words = words[: words.index("--")]
    operands = []
    index = after_options(words, 1, valued)
    while index < len(words):
        if "=" not in words[index] and not words[index].isdigit():
            operands.append(words[index])
        index = after_options(words, index + 1, valued)
    return operands
