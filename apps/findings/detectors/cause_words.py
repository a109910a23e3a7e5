"""Choosing the words by which a cause of no known kind is known again."""

import re

from apps.findings.detectors.wording import key_words
from apps.lib.shell import commands_of
from apps.lib.shell.labels import name_of

ENOUGH_WORDS = 4  # So many say what happened, whichever program printed them.

_FAILED_TEST = re.compile(r"^(?:FAILED|ERROR) \S+::.*? - ")
_LEVEL = re.compile(r"^(?:npm )?(?:\[?(?:fatal|error|err!)\]?:? )+", re.IGNORECASE)
_QUOTED_VALUE = re.compile(r"""(?<!\w)(['"])[^\s'"]{1,100}\1""")
_NAMED_THING = re.compile(
    r"""\b(flag|key|table|column|field|user|role|queue|topic|bucket|branch|tag|service|tenant|job|database|index)
    \ (?!(?:is|was|does|has|name)\ )\S+(?=\ (?:is\ not|was\ not|does\ not|not\ found|already|has\ no)\b)""",
    re.IGNORECASE | re.VERBOSE,
)
_MEMBER = re.compile(r"(?<!\S)[a-z]\w*\.[a-z]\w*(?!\S)")  # As in `orders.total`.
# Any program may say these, each for a reason of its own.
_STOCK_PHRASE = re.compile(
    r"no such file or directory|permission denied|operation not permitted|(?:command )?timed out(?: after)?"
    r"|(?:returned non-zero |with )?exit (?:code|status)|not found|command failed|internal server error",
    re.IGNORECASE,
)


def without_test_name(cause: str) -> str:
    return _FAILED_TEST.sub("", cause)


def exact_words(cause: str) -> list[str]:
    """List a cause's words with the names that it gives. A single letter or the word "error" tells nothing."""
    words = key_words(_LEVEL.sub("", cause))
    return [word for word in words if len(word) > 1 or not word.isascii()]


def general_words(cause: str, line: str) -> list[str]:
    """Leave out the values that a cause names or repeats from the command line, if it says enough without them."""
    arguments = _arguments(line)
    text = _NAMED_THING.sub(r"\1", _MEMBER.sub(" ", _QUOTED_VALUE.sub(" ", cause)))
    words = exact_words(" ".join(word for word in text.split() if word.strip("`()[],.:;") not in arguments))
    return words if len(words) >= ENOUGH_WORDS else exact_words(cause)


def is_distinctive(words: list[str]) -> bool:
    return len(_STOCK_PHRASE.sub(" ", " ".join(words)).split()) >= ENOUGH_WORDS


def _arguments(line: str) -> set[str]:
    arguments: set[str] = set()
    for command in commands_of(line):
        names = name_of(command).split()
        arguments.update(word for word in command.words[1:] if word not in names and not word.startswith("-"))
    return arguments
