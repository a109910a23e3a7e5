"""The rule for values that have a telling name. What follows the name says where to look."""

import re
from collections import deque
from collections.abc import Iterator

from apps.lib.secrets import assignments, pairs, settings, unsigned
from apps.lib.secrets.names import HINT, Name, telling_names
from apps.lib.secrets.rules import Rule, Span
from apps.lib.secrets.values import is_secret

# Judging names is slow. Where this many crowd into so few characters, the word after each is masked unseen.
CROWD = 100
CROWD_LENGTH = 3_000

_NEXT_WORD = re.compile(r"""["']?[ =:]{0,9}["']?(\S+)""")
_SHELL_DEFAULT = re.compile(r"(?::?[-=]|:(?![?+]))([^{}\n]{1,200})\}")  # ${DB_PASSWORD:-value}


def _named_values(text: str) -> Iterator[tuple[int, int, str]]:
    last_value = range(0)  # Names inside it are skipped, or each would read to its end.
    in_vain: deque[int] = deque(maxlen=CROWD)  # Where the latest names are that had no secret.
    for name in telling_names(text):
        if name.start in last_value and name.end + 1 in last_value:
            continue
        if len(in_vain) == CROWD and name.start - in_vain[0] < CROWD_LENGTH:
            word = _NEXT_WORD.match(text, name.end)
            spans = [word.span(1)] if word else []
        else:
            spans = list(_values_of(name))
        if not spans:
            in_vain.append(name.start)
        for start, end in spans:
            yield start, end, name.text
            last_value = range(start, end)


def _values_of(name: Name) -> Iterator[Span]:
    text = name.source
    if name.lead.text.endswith("${"):
        default = _SHELL_DEFAULT.match(text, name.end)
        if default and is_secret(name.holds, default[1]):
            yield default.span(1)
    elif name.is_flag and not text.startswith(("=", '":', "':", ":"), name.end):
        yield from unsigned.after_flag(name)
    elif sign := assignments.SIGN.match(text, name.end):
        yield from assignments.after_sign(name, sign)
    else:
        yield from unsigned.after_space(name)
    yield from settings.whole_value(name)
    yield from pairs.values_apart(name)


RULE = Rule("value of {}", HINT, _named_values)
