"""Telling whether a simple command is a check, from its words alone."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import pairwise
from typing import NamedTuple

from apps.lib.checks.containers import command_in_container, service_run_by
from apps.lib.checks.kinds import CheckKind
from apps.lib.checks.tasks import is_chore, is_general_check, kind_of_task, tasks_of
from apps.lib.shell.wrappers import SHELLS, Words, after_options, program_of

_TOOLS = {
    CheckKind.TEST: """pytest, py.test, unittest, nose2, behave, manage.py test, django-admin test,
        django test, jest, vitest, mocha, ava, jasmine, karma start, playwright test, cypress run, ng test,
        react-scripts test, bun test, deno test, go test, gotestsum, ginkgo, cargo test, cargo t, cargo nextest run,
        rspec, cucumber, rails test, dotnet test, dotnet vstest, phpunit, pest, artisan test, mix test, swift test,
        flutter test, dart test, zig test, bazel test, ctest, bats""",
    CheckKind.LINT: """ruff check, flake8, pylint, pycodestyle, pyflakes, bandit, pre-commit run, prek run, eslint,
        oxlint, biome check, biome lint, biome ci, stylelint, next lint, ng lint, deno lint, go vet, golangci-lint run,
        staticcheck, revive, cargo clippy, checkstyle, ktlint, detekt, rubocop, standardrb, shellcheck, hadolint,
        actionlint, yamllint, markdownlint, markdownlint-cli2, swiftlint, phpcs, mix credo, tflint""",
    CheckKind.TYPES: """mypy, dmypy run, pyright, basedpyright, ty check, pyrefly check, pyre check, tsc, tsgo, vue-tsc,
        svelte-check, astro check, flow check, deno check, cargo check, srb tc, steep check, phpstan""",
    CheckKind.BUILD: """go build, cargo build, cargo b, dotnet build, dotnet publish, msbuild, javac, vite build,
        next build, nuxt build, astro build, ng build, webpack, tsup, bun build, deno compile, uv build, poetry build,
        hatch build, compileall, py_compile, gem build, swift build, zig build, bazel build, mix compile, ninja,
        docker build, docker buildx build, docker compose build, podman build""",
}
_KINDS = {tuple(name.split()): kind for kind, names in _TOOLS.items() for name in names.split(",")}
_LONGEST_NAME = max(map(len, _KINDS))
# These are checks only with one of these options. A formatter otherwise rewrites files.
_BY_OPTION = {
    **dict.fromkeys(("black", "isort", "ruff format", "cargo fmt", "rustfmt", "deno fmt"), "--check --check-only"),
    **dict.fromkeys(("gofmt", "gofumpt", "goimports"), "-l -d"),
    "prettier": "--check -c",
    "dotnet format": "--verify-no-changes",
    "node": "--test",
    "tsx": "--test",
    "cmake": "--build",
}
_KIND_BY_OPTION = {"--test": CheckKind.TEST, "--build": CheckKind.BUILD}
_NO_RUN = {
    *("--version", "-version", "--help", "-help", "-h", "--dry-run", "--init", "--watch", "--watchAll", "--fixtures"),
    *("--collect-only", "--co", "--list", "-list", "--listTests", "--list-tests", "--showConfig", "--print-config"),
}
_VALUED_OPTIONS = ("-C", "-Z", "--config", "--manifest-path", "--directory", "--cwd")
_WATCH_WITH_W = ("tsc", "tsgo", "vue-tsc", "vitest", "mocha", "webpack")
_SKIPS_TESTS = {"-DskipTests", "-DskipTests=true", "-Dmaven.test.skip", "-Dmaven.test.skip=true"}
_INTERPRETERS = SHELLS | {"python", "ruby", "php", "node"}
_MAVEN_BUILDS = {"package", "install", "verify"}
# These print nothing when all is well.
_QUIET = {"go", "gofmt", "gofumpt", "goimports", "staticcheck", "tsc", "tsgo", "vue-tsc", "eslint", "flake8", "javac"}


class TeamCommand(NamedTuple):
    """A command that an admin has named as a check."""

    words: Words  # The start of the command. `*` in a word stands for any characters.
    kind: CheckKind

    def matches(self, words: Words) -> bool:
        ours = _without_folder(_script_first(self.words))
        theirs = _without_folder(_script_first(words))
        return len(theirs) >= len(ours) and all(map(fnmatchcase, theirs, ours))


class Purpose(NamedTuple):
    """What a command checks."""

    kinds: tuple[CheckKind, ...] = ()
    is_task: bool = False  # It runs other tools, perhaps several.
    is_open: bool = False  # It also ran whichever kinds of check its output shows.
    fallback: CheckKind | None = None  # Its kind if the output shows none.
    is_quiet: bool = False  # No output means that it passed.
    tool: str = ""  # Such as `go test`, where the command names one.
    task: str = ""  # Otherwise, such as `make lint test`.


class _Tool(NamedTuple):
    name: str
    kind: CheckKind


def purpose_of(words: Words, team: Sequence[TeamCommand] = ()) -> Purpose | None:
    """Say what a command checks, or return None if it is no check."""
    if _runs_no_check(words):
        return None
    if named := [each for each in team if each.matches(words)]:
        return Purpose(tuple(each.kind for each in named), is_task=True, task=" ".join(named[0].words))
    if inner := command_in_container(words):
        return purpose_of(inner, team)
    if service := service_run_by(words):
        return _purpose_of_tasks("compose", words, [service])
    if purpose := _purpose_of_tool(words) or _purpose_of_tool(_script_first(words)):
        return purpose
    words = _script_first(words)
    program = program_of(words[0])
    tasks = tasks_of(program, words)
    if tasks is None:
        return _purpose_of_script(words[0])
    if program in ("pnpm", "yarn", "bun") and tasks:  # These also run any installed tool.
        tool = words[words.index(tasks[0]) :]
        if tasks[0] in ("turbo", "nx", "lerna", "moon") or _purpose_of_tool(tool):
            purpose = purpose_of(tool)
            return purpose._replace(is_task=True) if purpose else None
    return _purpose_of_tasks(program, words, tasks)


def _runs_no_check(words: Words) -> bool:
    if "-w" in words and program_of(words[0]) in _WATCH_WITH_W:
        return True
    return any(word in _NO_RUN and following != "false" for word, following in pairwise([*words, ""]))


def _purpose_of_tool(words: Words) -> Purpose | None:
    tool = _tool_by_option(words) or _tool_by_name(words)
    if not tool:
        return None
    program = program_of(words[0])
    writes_a_report = program != "go" and any(word == "-o" or word.startswith("--output-file") for word in words)
    is_quiet = program in _QUIET and tool.kind is not CheckKind.TEST and not writes_a_report
    return Purpose((tool.kind,), is_quiet=is_quiet, tool=tool.name)


def _tool_by_name(words: Words) -> _Tool | None:
    name = [program_of(words[0]).partition("@")[0]]
    index = 1
    while tuple(name) not in _KINDS:
        index = after_options(words, index, _VALUED_OPTIONS)
        if index >= len(words) or len(name) == _LONGEST_NAME:
            return None
        name.append(words[index])
        index += 1
    only_compiles = "--no-run" in words or (name == ["go", "test"] and "-c" in words)
    is_build = only_compiles or (name == ["tsc"] and ("-b" in words or "--build" in words))
    return _Tool(" ".join(name), CheckKind.BUILD if is_build else _KINDS[tuple(name)])


def _tool_by_option(words: Words) -> _Tool | None:
    program = program_of(words[0]).partition("@")[0]
    name = program if program in _BY_OPTION else " ".join([program, *words[1:2]])
    if "-w" in words:
        return None
    for option in _BY_OPTION.get(name, "").split():
        if option in words:
            return _Tool(name, _KIND_BY_OPTION.get(option, CheckKind.LINT))
    return None


def _purpose_of_tasks(program: str, words: Words, tasks: list[str]) -> Purpose | None:
    is_make = program in ("make", "gmake")
    if is_make and "-n" in words:
        return None
    kinds = [kind for kind in map(kind_of_task, tasks) if kind]
    if _SKIPS_TESTS.intersection(words):
        kinds = [CheckKind.BUILD if kind is CheckKind.TEST else kind for kind in kinds]
    is_maven_build = program in ("mvn", "mvnw") and not _MAVEN_BUILDS.isdisjoint(tasks)
    if is_maven_build or (is_make and tasks in ([], ["all"])):
        kinds.append(CheckKind.BUILD)
    if not kinds and all(map(is_chore, tasks)):
        return None
    is_general = any(map(is_general_check, tasks))
    has_unclear_task = any(not kind_of_task(task) and not is_chore(task) for task in tasks)
    return Purpose(
        tuple(dict.fromkeys(kinds)),
        is_task=True,
        is_open=has_unclear_task or kinds == [CheckKind.BUILD],
        fallback=CheckKind.LINT if is_general else None,
        task=" ".join([program, *tasks]),
    )


def _purpose_of_script(path: str) -> Purpose | None:
    """Go by the name of a project's own script. `lint.sh` is clear, and `test-hooks.sh` must print like a check."""
    name, _, extension = program_of(path).partition(".")
    is_script = extension in ("sh", "bash", "py", "rb", "js", "mjs", "ps1") or (not extension and "/" in path)
    if not is_script or path.startswith(("/", "$", "~")):
        return None
    kind = kind_of_task(name)
    if kind and name.lower().removeprefix("run").strip("-_") in ("test", "tests", "lint", "typecheck", "build"):
        return Purpose((kind,), is_task=True, task=name)
    if kind or is_general_check(name):
        return Purpose(is_task=True, is_open=True, task=name)
    return None


def _script_first(words: Words) -> Words:
    """Drop the interpreter of `python manage.py test` or `bash lint.sh`."""
    if program_of(words[0]) not in _INTERPRETERS or "-c" in words[:2] or "-e" in words[:2]:
        return words
    return words[after_options(words, 1, ()) :] or words


def _without_folder(words: Words) -> Words:
    return (program_of(words[0]), *words[1:])
