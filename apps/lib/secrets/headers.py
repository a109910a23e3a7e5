"""HTTP headers whose value has parts, of which only some are secret."""

import re
from collections.abc import Iterator

from apps.lib.secrets.rules import Rule, Span, finder
from apps.lib.secrets.values import Holds, is_filled_in, is_random

LONGEST_HEADER = 8_000

_OPENING = r"""[ \t]*(?:\[?f?\\*["'`])?"""
_SCHEMES = r"(?i:bearer|basic|token|bot|api-?key|key|negotiate|ntlm|oauth|ssws|splunk|dpop|geniekey|client-id)"
_CREDENTIALS = re.compile(rf"""{_OPENING}{_SCHEMES} +((?:[^\s"'`\\]|\\/){{0,{LONGEST_HEADER}}})""")
_CODE_OR_PARAMETER = re.compile(r"[<{$]?[\w.]+\(|[a-z_]{2,20}=(?!=)")
_COOKIES = re.compile(rf"""{_OPENING}((?:[\w.-]{{1,80}}+=(?:(?![Cc]ookie:)[^\s;"'\\])*(?:; ?)?){{1,50}})""")
_COOKIE_VALUE = re.compile(r"=([^\s;]{8,})")
_BEARER = r"[Bb]earer +([\w.~+/|-]{12,}=*)|Basic +([A-Za-z0-9+/]{14,}=*)(?![\w-])"


def is_header(holds: Holds, text: str, start: int) -> bool:
    """Whether the value that starts here is a list of cookies, or credentials after a scheme such as Bearer."""
    if holds is Holds.COOKIES:
        return bool(_COOKIES.match(text, start, start + 100))
    return bool(_CREDENTIALS.match(text, start)) and holds is not Holds.PASSWORD


def header_values(holds: Holds, text: str, start: int) -> Iterator[Span]:
    """The secret parts of a value that `is_header`."""
    if holds is Holds.COOKIES and (cookies := _COOKIES.match(text, start, start + LONGEST_HEADER)):
        for value in _COOKIE_VALUE.finditer(text, *cookies.span(1)):
            if is_random(value[1]):
                yield value.span(1)
    elif credentials := _CREDENTIALS.match(text, start):
        word = credentials[1].rstrip(",;)}")
        is_prose = word.rstrip(".:").isalpha() and (len(word) < 8 or holds is not Holds.AUTHORIZATION)
        if len(word) < 4 or is_prose or _CODE_OR_PARAMETER.match(word):
            return
        if is_filled_in(word.rstrip("]")) and is_filled_in(credentials[1]):
            yield credentials.start(1), credentials.start(1) + len(word)


RULE = Rule("bearer token or basic credentials", r"(?:[Bb]earer|Basic) +[\w.~+/|-]{12}", finder(_BEARER, is_random))
