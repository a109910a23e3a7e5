"""Saying which mistake a failed call is, so that the same one is known again in any session of any agent."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from apps.findings.detectors import cause_words, shapes
from apps.findings.detectors.titles import CODE_SUBJECT, quoting
from apps.findings.detectors.wording import LOOKS, commands_in, plain, project_path, tool_of
from apps.ingest.steps import StoredStep
from apps.lib.checks import CheckKind
from apps.lib.paths import last_name
from apps.sessions.models import Session
from apps.stores.calls import Verb, verb_of

FAILED_LINT = "lint"
LINT_RULE_OPENING = "Agents' code breaks the lint rule"
MISSING_FILE_OPENING = "Agents look for"
FEWEST_WORDS_OF_AN_ASSERTION = 3
SLIP_KEYS = tuple(shape.title for shape in shapes.SLIPS)
GUESSED_PATH_KEY = shapes.GUESSED_PATH.title
EVERYDAY_KEYS = (FAILED_LINT, *(shape.title for shape in shapes.EVERYDAY))

# These fail in order to answer "no".
_QUESTION = re.compile(r"which|type|command|test|pgrep|git (?:rev-parse|show-ref|cat-file|check-ignore|merge-base)")
_CHECK_WORDS = {CheckKind.LINT: re.compile("lint|ruff|clippy|vet|check"), CheckKind.TEST: re.compile("test|spec")}


class Remedy(Enum):
    """What came between a failure and its recovery."""

    UNKNOWN = auto()  # No edit followed, and nothing worked.
    RETRY = auto()  # The same line passed, with nothing done.
    COMMAND = auto()  # Another command, or the line was changed. No edit.
    EDITS = auto()  # Edits alone made the same line pass.
    MIXED = auto()  # Edits, which may not have been the cure.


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


def mistakes_of(failure: Failure, session: Session, remedy: Remedy = Remedy.UNKNOWN) -> list[Mistake]:
    """Name a failure's mistake, if it is one. A lint rule or a missing file also counts towards its everyday kind."""
    if mistake := setup_mistake(failure, session):
        return [mistake]
    if mistakes := _everyday_mistakes(failure, session):
        return mistakes
    if failure.command and shapes.UNFORMATTED.search(failure.cause):
        title = f"Agents leave code that `{failure.command}` would reformat"
        return [Mistake(title, title)]
    if CheckKind.LINT in failure.checks and failure.command:
        return _lint_mistakes(failure, remedy)
    return _in_its_own_words(failure, remedy)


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


def _lint_mistakes(failure: Failure, remedy: Remedy) -> list[Mistake]:
    if shapes.NOT_COMPILED.search(failure.cause):
        return []
    everyday = Mistake(FAILED_LINT, f"Agents' changes fail `{failure.command}`")
    if found := shapes.LINT_RULE.search(failure.cause):
        rule = shapes.caught(found)
        return [Mistake(f"lint {rule}", f"{LINT_RULE_OPENING} `{rule}`"), everyday]
    if failure.is_in_the_code and remedy is not Remedy.COMMAND:
        return [everyday]
    return _in_its_own_words(failure, remedy) or [everyday]


def _in_its_own_words(failure: Failure, remedy: Remedy) -> list[Mistake]:
    """Group a cause of no known kind by its words, and by its program or tool unless they are distinctive."""
    command = failure.command
    cause = cause_words.without_test_name(failure.cause)
    if shapes.ABOUT_A_NAME.search(cause) and remedy is not Remedy.COMMAND:
        words = cause_words.exact_words(cause)
    else:
        words = cause_words.general_words(cause, failure.step.summary if command else "")
    if not words or _says_nothing(failure) or _is_ordinary_work(failure, remedy, words):
        return []
    subject = f"`{command}`" if command else tool_of(failure.step)
    if not command or not cause_words.is_distinctive(words):
        words = [command.partition(" ")[0] or subject, *words]
    if _lay_in_the_code(failure, remedy):
        subject = CODE_SUBJECT
    return [Mistake(" ".join(words), quoting(subject, plain(cause)))]


def _says_nothing(failure: Failure) -> bool:
    command = failure.command
    if shapes.IDLE.search(failure.cause) or _QUESTION.fullmatch(command):
        return True
    # It may be a line of what was looked at.
    return bool(LOOKS.fullmatch(command)) and not re.match(rf"{command}:|fatal|error", failure.cause)


def _is_ordinary_work(failure: Failure, remedy: Remedy, words: list[str]) -> bool:
    """Whether a failure is part of writing code. It is not if a command cures it, or if it is a specific error."""
    if failure.command and shapes.WRONG_RESULT.search(failure.cause):
        return remedy is not Remedy.COMMAND or len(words) < FEWEST_WORDS_OF_AN_ASSERTION
    if _lay_in_the_code(failure, remedy):
        if shapes.FIRST_DRAFT.search(failure.cause) or not shapes.COMPLAINT.search(failure.cause):
            return True
        return not cause_words.is_distinctive(words)
    return False


def _lay_in_the_code(failure: Failure, remedy: Remedy) -> bool:
    if failure.is_in_the_code:
        return remedy in (Remedy.EDITS, Remedy.MIXED, Remedy.RETRY)
    return remedy is Remedy.EDITS and bool(failure.checks - {CheckKind.LINT})
