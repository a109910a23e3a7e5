"""Saying which mistake a failed call is, so that the same one is known again in any session of any agent."""

import re
from dataclasses import dataclass

from apps.findings.detectors import shapes
from apps.findings.detectors.wording import LOOKS, commands_in, key_words, plain, project_path, sentence, tool_of
from apps.ingest.steps import StoredStep
from apps.lib.checks import CheckKind
from apps.lib.paths import last_name
from apps.sessions.models import Session
from apps.stores.calls import Verb, verb_of

FAILED_LINT = "lint"
LINT_RULE_OPENING = "Agents' code breaks the lint rule"
MISSING_FILE_OPENING = "Agents look for"
ENOUGH_WORDS = 5
SLIP_KEYS = tuple(shape.title for shape in shapes.SLIPS)
EVERYDAY_KEYS = (FAILED_LINT, *(shape.title for shape in shapes.EVERYDAY))

_QUOTED_VALUE = re.compile(r"""(?<!\w)(['"])[^\s'"]{1,100}\1""")
# These fail in order to answer "no".
_QUESTION = re.compile(r"which|type|command|test|pgrep|git (?:rev-parse|show-ref|cat-file|check-ignore|merge-base)")
_CHECK_WORDS = {CheckKind.LINT: re.compile("lint|ruff|clippy|vet|check"), CheckKind.TEST: re.compile("test|spec")}


@dataclass(frozen=True, slots=True)
class Failure:
    step: StoredStep
    cause: str
    checks: frozenset[str] = frozenset()  # The kinds of check that failed in it.

    @property
    def is_in_the_code(self) -> bool:
        return bool(self.step.command and shapes.IN_THE_CODE.search(self.cause))

    @property
    def command(self) -> str:
        """Of the commands of its line, the one that most likely failed."""
        commands = commands_in(self.step)
        words = set(re.findall(r"[\w.-]+", self.cause))
        likely = [command for command in commands if command.split()[-1] in words]
        for kind, pattern in _CHECK_WORDS.items():
            if kind in self.checks:
                likely += filter(pattern.search, commands)
        likely += [command for command in reversed(commands) if command.split()[0] in words]
        likely += reversed(commands)
        return likely[0] if likely else ""


@dataclass(frozen=True, slots=True)
class Mistake:
    key: str
    title: str
    may_be_work: bool = False  # What followed it decides. See `Course.is_ordinary_work`.


def mistakes_of(failure: Failure, session: Session) -> list[Mistake]:
    """Name a failure's mistake, if it is one. A lint rule or a missing file also counts towards its everyday kind."""
    if mistake := setup_mistake(failure, session):
        return [mistake]
    if mistakes := _everyday_mistakes(failure, session):
        return mistakes
    if CheckKind.LINT in failure.checks and failure.command:
        return _lint_mistakes(failure)
    return _in_its_own_words(failure)


def setup_mistake(failure: Failure, session: Session) -> Mistake | None:
    """Name a mistake of a known kind that lies in the command or the machine."""
    for shape in shapes.OF_THE_SETUP:
        found = shape.pattern.search(failure.cause)
        if not found:
            continue
        name = _name(shape, shapes.caught(found), session)
        command = failure.command or failure.step.name
        if "{name}" in shape.title and not name:
            continue
        title = shape.title.format(name=name, command=command, program=command.partition(" ")[0])
        return Mistake(title, title)
    return None


def _name(shape: shapes.Shape, name: str, session: Session) -> str:
    """Return what a cause is about, without anyone's own folders."""
    if shape is shapes.NO_SUCH_FOLDER:
        return project_path(name, session)
    if shape is shapes.MISSING_MODULE and name.startswith((".", "/")):
        return ""  # One of the project's own files.
    if shape is shapes.WRONG_OPTION and not name.startswith("-"):
        return f"-{name}" if len(name) == 1 else f"--{name}"
    if shape is shapes.MISSING_MODULE and "/" in name and ":" not in name:
        return name
    return last_name(name) if "/" in name else name


def _everyday_mistakes(failure: Failure, session: Session) -> list[Mistake]:
    for shape in shapes.EVERYDAY:
        found = shape.pattern.search(failure.cause)
        if not found:
            continue
        everyday = Mistake(shape.title, shape.title)
        if shape is not shapes.GUESSED_PATH:
            return [everyday]
        missing = _missing_file(failure, shapes.caught(found), session)
        if not failure.command or LOOKS.fullmatch(failure.command):
            return [*missing, everyday]
        return missing
    return []


def _missing_file(failure: Failure, named: str, session: Session) -> list[Mistake]:
    if not named and verb_of(failure.step.name) in (Verb.READ, Verb.EDIT):
        named = failure.step.summary
    path = project_path(named.strip("'\"‘’"), session) if named else ""
    if not path or path.startswith(".git/"):
        return []
    return [Mistake(f"missing {path}", f"{MISSING_FILE_OPENING} `{path}`, which does not exist")]


def _lint_mistakes(failure: Failure) -> list[Mistake]:
    if shapes.NOT_COMPILED.search(failure.cause):
        return []
    everyday = Mistake(FAILED_LINT, f"Agents' changes fail `{failure.command}`")
    if found := shapes.LINT_RULE.search(failure.cause):
        rule = shapes.caught(found)
        return [Mistake(f"lint {rule}", f"{LINT_RULE_OPENING} `{rule}`"), everyday]
    if shapes.IN_THE_CODE.search(failure.cause):
        return [everyday]
    return _in_its_own_words(failure) or [everyday]


def _in_its_own_words(failure: Failure) -> list[Mistake]:
    """Group a cause of no known kind by its program or tool, and by its words."""
    command = failure.command
    words = _words_of(failure)
    if not words or shapes.IDLE.search(failure.cause) or (command and shapes.WRONG_RESULT.search(failure.cause)):
        return []
    if _QUESTION.fullmatch(command):
        return []
    if LOOKS.fullmatch(command) and not re.match(rf"{command}:|fatal|error", failure.cause):
        return []  # It is a line of what was looked at.
    subject = f"`{command}`" if command else tool_of(failure.step)
    key = " ".join([command.partition(" ")[0] or subject, *words])
    title = sentence(f"{subject} fails with “{plain(failure.cause)}”")
    may_be_work = failure.is_in_the_code or bool(failure.checks - {CheckKind.LINT})
    return [Mistake(key, title, may_be_work)]


def _words_of(failure: Failure) -> list[str]:
    """Leave out the values that a cause quotes, if it says enough without them. In code, they are the cause."""
    unquoted = key_words(_QUOTED_VALUE.sub(" ", failure.cause))
    if len(unquoted) >= ENOUGH_WORDS and not failure.is_in_the_code:
        return unquoted
    return key_words(failure.cause)
