"""Telling the command lines that cannot take long, since they only look at local files or make a small change."""

import re
from enum import IntEnum

from apps.lib.shell.labels import name_of
from apps.lib.shell.syntax import MAX_ROW_CHARACTERS, Command, commands_of


class Pace(IntEnum):
    INSTANT = 0
    SEARCH = 1  # It reads a whole tree or history.
    UNKNOWN = 2


_INSTANT = {
    *("cd", "echo", "printf", "true", "test", "pwd", "date", "which", "mkdir", "touch", "basename", "dirname"),
    *("ls", "cat", "head", "tail", "nl", "wc", "sort", "uniq", "cut", "tr", "sed", "jq", "grep", "egrep", "stat"),
    *("git status", "git diff", "git show", "git add", "git branch", "git rev-parse", "git merge-base"),
}
_SEARCHING = {"rg", "git log", "git grep", "git ls-files"}
_LOOP = re.compile(r"\b(?:for|while|until)\b.*\bdo\b", re.DOTALL)
_RECURSIVE = re.compile(r"-[a-zA-Z]*[rR]|--recursive")
_FOLLOWING = re.compile(r"-\w*[fF]|--follow")


def pace_of(line: str) -> Pace:
    """Return the pace of a line's slowest command. It is unknown for a loop, and for a line too long to read whole."""
    if len(line) > MAX_ROW_CHARACTERS or _LOOP.search(line):
        return Pace.UNKNOWN
    return max(map(_pace_of, commands_of(line)), default=Pace.UNKNOWN)


def _pace_of(command: Command) -> Pace:
    name = name_of(command)
    arguments = command.words[1:]
    if command.prefix:  # A wrapper may repeat it, or ask for a password.
        return Pace.UNKNOWN
    if name == "tail" and any(map(_FOLLOWING.match, arguments)):
        return Pace.UNKNOWN
    if name in ("grep", "egrep", "ls") and any(map(_RECURSIVE.match, arguments)):
        return Pace.SEARCH
    if name in _INSTANT:
        return Pace.INSTANT
    return Pace.SEARCH if name in _SEARCHING else Pace.UNKNOWN
