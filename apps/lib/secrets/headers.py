"""HTTP headers whose value has parts, of which only some are secret."""

import re
from collections.abc import Iterator

from apps.lib.secrets.rules import Rule, Span
from apps.lib.secrets.values import Holds, is_placeholder, looks_random

LONGEST_HEADER = 8_000

_OPENING = r"""[ \t]*(?:\[?f?\\*["'`])?"""
_SCHEMES = r"(?i:bearer|basic|token|bot|api-?key|key|negotiate|ntlm|oauth|ssws|splunk|dpop|geniekey|client-id)"
_SCHEME = re.compile(rf"{_OPENING}{_SCHEMES} +")
_CREDENTIALS = re.compile(r"""(?:[^\s"'`\\]|\\/){1,8000}""")
_CODE_OR_PARAMETER = re.compile(r"[<{$]?[\w.]+\(|[a-z_]{2,20}=(?!=)")
_COOKIES = re.compile(rf"""{_OPENING}((?:[\w.-]{{1,80}}+=(?:(?![Cc]ookie:)[^\s;"'\\])*(?:; ?)?){{1,50}})""")
_COOKIE_VALUE = re.compile(r"=([^\s;]{8,})")
_BEARER = re.compile(r"(?:[Bb]earer +([\w.~+/|-]{12,}=*)|Basic +([A-Za-z0-9+/]{14,}=*)(?![\w-]))")


def is_header(holds: Holds, text: str, start: int) -> bool:
    """Whether the value that starts here is a list of cookies, or credentials after a scheme such as Bearer."""
    if holds is Holds.COOKIES:
        return bool(_COOKIES.match(text, start, start + 100))
    return bool(_SCHEME.match(text, start)) and holds is not Holds.PASSWORD


def header_values(holds: Holds, text: str, start: int) -> Iterator[Span]:
    """The secret parts of a value that `is_header`."""
    if holds is Holds.COOKIES and (cookies := _COOKIES.match(text, start, start + LONGEST_HEADER)):
        for value in _COOKIE_VALUE.finditer(text, *cookies.span(1)):
            if _is_random(value[1]):
                yield value.span(1)
        return
    scheme = _SCHEME.match(text, start)
    if scheme and (credentials := _CREDENTIALS.match(text, scheme.end())):
        word = credentials[0].rstrip(",;)}")
        is_prose = word.rstrip(".:").isalpha() and (len(word) < 8 or holds is not Holds.AUTHORIZATION)
        if len(word) < 4 or is_prose or _CODE_OR_PARAMETER.match(word):
            return
        if not is_placeholder(word.rstrip("]")) and not is_placeholder(credentials[0]):
            yield credentials.start(), credentials.start() + len(word)


def _bearers(text: str) -> Iterator[Span]:
    for match in _BEARER.finditer(text):
        group = match.lastindex or 0
        if _is_random(match[group]):
            yield match.span(group)


def _is_random(value: str) -> bool:
    return looks_random(value) and not is_placeholder(value)


RULE = Rule(r"(?:[Bb]earer|Basic) +[\w.~+/|-]{12}", _bearers)
