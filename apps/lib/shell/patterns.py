"""Matching commands with a few words that a person typed, such as `git push --force` or `test:ci`."""

import shlex
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from apps.lib.shell.labels import JOINER, name_of
from apps.lib.shell.syntax import Command, commands_of
from apps.lib.shell.wrappers import program_of

_TAKE_SEVERAL_TASKS = {"make", "gmake", "just", "task", "rake", "gradle", "gradlew", "mvn", "mvnw"}


class Pattern:
    """It starts within a command's name: at a wrapper, the program, a subcommand or a task.

    The words that go beyond the name may be anywhere among the arguments. Case does not count, and `*` stands for any
    part of a word.
    """

    def __init__(self, typed: str) -> None:
        try:
            words = shlex.split(typed.lower().replace("\\", "\\\\"))
        except ValueError:
            words = typed.lower().split()
        self.words = [program_of(words[0]) or words[0], *words[1:]] if words else []

    def is_in_line(self, line: str) -> bool:
        return any(map(self.matches, commands_of(line)))

    def is_in_label(self, label: str) -> bool:
        """Whether a line with this label surely matches. One with another label still may."""
        return any(self._fits(name.lower().split(), ()) for name in label.split(JOINER))

    def matches(self, command: Command) -> bool:
        arguments = [word.lower() for word in (*command.prefix, *command.words[1:])]
        wrappers = [program_of(word).lower() for word in command.prefix if not word.startswith("-")]
        return any(self._fits([*wrappers, *name.lower().split()], arguments) for name in _names_of(command))

    def _fits(self, name: Sequence[str], arguments: Sequence[str]) -> bool:
        if not self.words:
            return False
        starts = [at for at, word in enumerate(name) if _is_like(word, self.words[0])]
        return any(self._goes_on(list(name[start + 1 :]), arguments) for start in starts)

    def _goes_on(self, rest_of_name: list[str], arguments: Sequence[str]) -> bool:
        is_among_options = False
        for wanted in self.words[1:]:
            if rest_of_name and _is_like(rest_of_name[0], program_of(wanted)):
                del rest_of_name[0]
                continue
            is_among_options |= wanted.startswith("-")
            if rest_of_name and not is_among_options:
                return False
            if not any(_is_argument(word, wanted) for word in arguments):
                return False
        return True


def _names_of(command: Command) -> Iterator[str]:
    name = name_of(command) or command.program
    yield name
    if name.split()[:1] != [command.program]:  # An interpreter is named by its script.
        yield f"{command.program} {name}"
    if command.program in _TAKE_SEVERAL_TASKS:
        for before, word in zip(command.words[1:], command.words[2:], strict=False):
            if not before.startswith("-") and not word.startswith("-"):
                yield f"{command.program} {word}"


def _is_argument(word: str, wanted: str) -> bool:
    return _is_like(word, wanted) or (word.startswith("--") and word.partition("=")[0] == wanted)


def _is_like(word: str, wanted: str) -> bool:
    if "*" not in wanted:
        return word == wanted
    return fnmatchcase(word, wanted.replace("[", "[[]").replace("?", "[?]"))
