"""The rule for values that have a telling name. What follows the name says where to look."""

import re
from collections.abc import Iterator

from apps.lib.secrets import assignments, pairs, unsigned
from apps.lib.secrets.extents import LONGEST_WORD
from apps.lib.secrets.names import HINT, Name, telling_names
from apps.lib.secrets.rules import Rule, Span
from apps.lib.secrets.values import is_secret

_SHELL_DEFAULT = re.compile(r"(?::?[-=]|:(?![?+]))([^{}\n]{1,200})\}")


def _named_values(text: str) -> Iterator[Span]:
    long_value = range(0)  # Names inside one are skipped, or each would read to its end.
    for name in telling_names(text):
        if name.start in long_value or text.startswith((")", ";", "/"), name.end):
            continue
        for start, end in _values_of(name):
            yield start, end
            if end - start >= LONGEST_WORD:
                long_value = range(start, end)


def _values_of(name: Name) -> Iterator[Span]:
    if name.lead.text.endswith("${"):
        yield from _shell_default(name)
    elif name.is_flag and not name.source.startswith(("=", '":', "':", ":"), name.end):
        yield from unsigned.after_flag(name)
    elif sign := assignments.SIGN.match(name.source, name.end):
        yield from assignments.after_sign(name, sign)
    else:
        yield from unsigned.after_space(name)
    yield from pairs.values_apart(name)


def _shell_default(name: Name) -> Iterator[Span]:
    """${DB_PASSWORD:-value}"""
    default = _SHELL_DEFAULT.match(name.source, name.end)
    if default and is_secret(name.holds, default[1]):
        yield default.span(1)


RULE = Rule(HINT, _named_values)
