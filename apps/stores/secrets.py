"""Finding and masking credentials in text, plain or JSON-escaped. docs/secrets.md says what is caught.

All imported text passes through here, so a rule runs only on text that has one of its hints.
"""

import re
from collections.abc import Iterable, Iterator
from string import ascii_letters, ascii_lowercase
from typing import Any

from apps.stores import secret_shapes
from apps.stores.secret_hints import HintedRules, Span
from apps.stores.secret_values import Holds, is_code, is_placeholder, is_secret, looks_random, named_to_hold

MASK = "[masked]"
VERSION = 3  # Raise it when the rules change: stored sessions are then masked again.

SHORTEST_MATCH = len("secret=abcd")
LONGEST_NAME = 40
MOST_PASSES = 4

_QUOTE = r"""\\{0,7}["'`]"""
_ASSIGNS = rf"(?P<sign>(?:{_QUOTE}\]?)?(?:: ?(?:str|string)(?= =))?[ \t]{{0,24}}(?::=|=>|=(?![=~])|:(?!:))|>|(?= ))"
_NAME_ENDS = {
    "pass": "(?:word|wd|phrase)?",
    "pwd": "",
    "secret": "",
    "token": "",
    "key": "(?:[_-]?(?:base|data))?",
    "auth": "(?:orization)?",
    "credential": "s?",
    "cookie": "",
}
_ASSIGNMENTS = [re.compile(f"{word}{end}{_ASSIGNS}".encode()) for word, end in _NAME_ENDS.items()]

_FLAG_HINT = re.compile(rf"--(?=[a-zA-Z])[\w-]{{0,30}}?(?i:{'|'.join(_NAME_ENDS)})")
_FLAG = re.compile(r"(?<![\w-])--[\w-]+$")
_VALUE = re.compile(
    rf"""[ \t]{{0,24}}(?:[bru]?(?P<quote>{_QUOTE})(?P<quoted>[^\s"'`),;+\]}}][^\n]{{0,4000}}?)(?<!\\)(?P=quote)"""
    r"""|(?P<bare>(?:[^\s"'`\\,;&()\[\]{}<>]|\\/|&(?![\w.-]{1,40}=|&|amp;)){1,4000}+)(?![(\[{]))"""
)
_ELEMENT = re.compile(r"([^\s<]{4,4000})</")
_SCHEME = re.compile(rf"[ \t]*(?:f?{_QUOTE})?(?i:bearer|basic|token|bot|api-?key|negotiate) +([\w.~+/=:-]{{4,4000}}+)")
_COOKIES = re.compile(rf"[ \t]*(?:{_QUOTE})?((?:[\w.-]{{1,80}}+=[^\s;:\"'\\]*+(?:; ?)?){{1,50}}+)")
_COOKIE_VALUE = re.compile(r"=([^\s;]{8,})")
_BEARER = re.compile(r"Bearer +([\w.~+/-]{12,}+=*)")
_URL_USER = re.compile(r""":\\?/\\?/([^\s/:@"'\\?#]{0,200}+)(?::([^\s/"'\\?]{1,200}))?@(?=[\w\[$])""")
_URL_SIGNATURE = re.compile(r"=(?:(?<=[?&;]sig=)|(?<=[?&;-][Ss]ignature=)|(?<=[?&]key=))([\w%+/=.-]{16,})")
_CURL_USER = re.compile(rf"""curl (?:[^\n]{{0,200}}? )?(?:-u|--user)[ =]?(?:{_QUOTE})?[^\s:]{{1,80}}:([^\s"'\\]+)""")


def mask(text: str) -> str:
    passes = 0  # A mask can uncover a neighbour, such as a token glued to the end of another.
    while len(text) >= SHORTEST_MATCH and passes < MOST_PASSES and (spans := _RULES.spans(text)):
        text, passes = _covered(text, spans), passes + 1
    return text


def mask_named(name: str, value: Any) -> Any:
    """Mask a JSON member whose name says that it is a credential."""
    if not isinstance(value, str) or not (holds := named_to_hold(name[-LONGEST_NAME:])):
        return value
    if holds is Holds.COOKIES:
        return _covered(value, list(_cookies(value, 0)))
    if holds is Holds.AUTHORIZATION and _SCHEME.match(value):
        return _covered(value, list(_after_scheme(value, 0)))
    return MASK if is_secret(holds, value) else value


def _covered(text: str, spans: list[Span]) -> str:
    pieces, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += [text[done:start], MASK]
        done = max(done, end)
    return "".join([*pieces, text[done:]])


def _flags(text: str) -> Iterable[Span]:
    return _assignments(text) if _FLAG_HINT.search(text) else ()


def _bearers(text: str) -> Iterator[Span]:
    return (match.span(1) for match in _BEARER.finditer(text) if _is_random_secret(match[1]))


def _assignments(text: str) -> Iterator[Span]:
    lower = text.encode("ascii", "replace").lower()  # One byte a character, so offsets agree.
    for assignment in _ASSIGNMENTS:
        done = 0
        for match in assignment.finditer(lower):
            if match.start() >= done:
                for start, done in _assigned(text, match):
                    yield start, done


def _assigned(text: str, match: re.Match[bytes]) -> Iterator[Span]:
    """The value after a name that ends in one of the telling words."""
    sign, name_end, start = match["sign"], match.start("sign"), match.end()
    before = text[max(0, name_end - LONGEST_NAME) : name_end]
    is_flag = "--" in before and bool(_FLAG.search(before))
    if not (sign or is_flag) or not (holds := named_to_hold(before[-24:])):
        return
    if holds is Holds.COOKIES:
        yield from _cookies(text, start)
    elif holds is Holds.AUTHORIZATION and _SCHEME.match(text, start):
        yield from _after_scheme(text, start)
    elif sign == b">":
        if (element := _ELEMENT.match(text, start)) and is_secret(holds, element[1]):
            yield element.span(1)
    elif value := _VALUE.match(text, start):
        if value["quoted"]:
            if is_secret(holds, value["quoted"]):
                yield value.span("quoted")
        elif _is_bare_secret(holds, value["bare"], before, sign, is_flag=is_flag):
            yield value.span("bare")


def _is_bare_secret(holds: Holds, value: str, before: str, sign: bytes, *, is_flag: bool) -> bool:
    if b'"' in sign or value.startswith("-") or (not sign and value.isupper()):
        return False  # JSON's numbers and constants, the next flag, or a usage line.
    in_query = sign == b"=" and before.rstrip(f"{ascii_letters}_-").endswith(("?", "&", ";"))
    in_setting = in_query or (is_flag and sign == b"=") or (before[-3:].isupper() and sign in (b"=", b":"))
    if value.isdigit() and not (holds is Holds.PASSWORD and (in_setting or len(value) >= 6)):
        return False
    return not is_code(value, in_setting=in_setting) and is_secret(holds, value)


def _after_scheme(text: str, start: int) -> Iterator[Span]:
    match = _SCHEME.match(text, start)
    if match and not is_placeholder(match[1]) and not (match[1].isalpha() and len(match[1]) < 8):
        yield match.span(1)


def _cookies(text: str, start: int) -> Iterator[Span]:
    if header := _COOKIES.match(text, start):
        values = _COOKIE_VALUE.finditer(text, *header.span(1))
        yield from (value.span(1) for value in values if looks_random(value[1]) and not is_placeholder(value[1]))


def _is_random_secret(value: str) -> bool:
    return looks_random(value) and not is_placeholder(value)


def _in_addresses(text: str) -> Iterator[Span]:
    yield from secret_shapes.webhooks(text)
    if "@" in text:
        for match in _URL_USER.finditer(text):
            if match[2] and not is_placeholder(match[2]):
                yield match.span(2)
            elif len(match[1]) >= secret_shapes.SHORTEST_TOKEN and _is_random_secret(match[1]):
                yield match.span(1)
    if "?" in text:
        yield from (match.span(1) for match in _URL_SIGNATURE.finditer(text) if _is_random_secret(match[1]))
    if "curl " in text:
        yield from (match.span(1) for match in _CURL_USER.finditer(text) if not is_placeholder(match[1]))


_ENDS_OF_NAMES = (
    "key pwd pass auth token sword asswd hrase secret cookie ential ntials zation "
    "keybase key_base key-base keydata key_data key-data"
)
_RULES = HintedRules(
    {
        **secret_shapes.TOKEN_RULES,
        secret_shapes.private_keys: ["PRIVATE KEY"],
        _assignments: [f"{end}=" for end in _ENDS_OF_NAMES.split()],
        _flags: [f"--{letter}" for letter in ascii_lowercase],
        _in_addresses: ["://", "curl"],
        _bearers: ["Bearer"],
    }
)
