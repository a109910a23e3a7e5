"""Saying what the masks in a text stood for, and which of them are worth rotating. No value leaves this module."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from apps.lib.secrets.finding import mask_with_kinds, secret_spans
from apps.lib.secrets.values import MASK, is_code, looks_like_password, looks_random, named_to_hold

MOST_MASKS = 200  # Of one text.
SHORTEST_TOKEN = 28  # In a longer value, a run such as 123456 may be chance.
REACH = 300  # How much of a line is read on either side of a mask.
ANCHOR = 12  # So many characters before a mask tell which of the original's secrets it covers.

_TEST_FILE = re.compile(
    r"(?:^|[/\s])(?:tests?|__tests__|spec|fixtures?|testdata|examples?|mocks?)/|[._-](?:test|spec)\.\w|\btest_\w+\.py"
    r"|Tests?\.(?:java|kt|cs|swift)|conftest\.py|\.(?:example|sample|template)\b"
)
_DOCUMENT = re.compile(r"\.(?:mdx?|rst|adoc)\b")
_FILE_HEADER = re.compile(r"^(?:\+\+\+ |\*\*\* \w+ File: |==> )(\S+)", re.MULTILINE)
_MADE_UP = re.compile(r"example|fake|dummy|placeholder|sample|not.?a?.?real|x{8}|0{12}", re.IGNORECASE)
_COUNTING = re.compile(r"abc123|abcdef|123456", re.IGNORECASE)
_STAND_IN = re.compile(r"test|mock|demo|foobar|secret|token|passw|key\b", re.IGNORECASE)
_END_OF_CODE = re.compile(r"[a-z_]+[)}]")  # A variable, as in `Auth{Password: given}`.
_PUBLISHABLE = ("pk_live_", "pk_test_", "phc_")
_LOCAL_ADDRESS = re.compile(r"@(?:localhost|127\.0\.0\.1|(?:[\w-]+\.)*example\.(?:com|org))\b")
_NAME = re.compile(r"([A-Za-z][\w-]{1,60})[\"'\]\\]*(?:\s*(?::=|=>|[:=,])\s*|\s+)[\"'\\]*$")
_VARIABLE = re.compile(r"(?:printenv |\$\{?)(\w{1,60})")
_ESCAPED_SPACE = re.compile(r"\\+[nrt]")
_CODE_GOES_ON = re.compile(r"""(?:\\+n)*\\*["'`] ?[,)}{]""")
_BY_WHAT_PRECEDES = {
    "private key": re.compile(r"PRIVATE KEY(?: BLOCK)?-+$"),
    "password in a URL": re.compile(r"://[^\s/]*:$"),
    "bearer token": re.compile(r"(?i)\bbearer $"),
}


class Leak(NamedTuple):
    kind: str  # Such as "GitHub token". Empty if nothing tells.
    name: str  # Of the variable or option that held it, if one did.
    has_shape: bool = False  # The value itself shows its kind.


class _Mask(NamedTuple):
    before: str  # The rest of its line.
    after: str
    file: str  # The file that a diff or a patch has come to.

    @property
    def name(self) -> str:
        named = _NAME.search(_ESCAPED_SPACE.sub(" ", self.before))
        return named[1] if named and named_to_hold(named[1]) else ""

    @property
    def kind(self) -> str:
        return next((kind for kind, sign in _BY_WHAT_PRECEDES.items() if sign.search(self.before)), "")

    @property
    def is_in_code(self) -> bool:
        """Whether it is an argument or a member in source code, and not a setting or a word of a command."""
        return bool(_CODE_GOES_ON.match(self.after)) and not self.name.isupper() and not self.kind


def leaks_in(text: str, originals: Iterable[str], about: str) -> set[Leak]:
    """List what a masked text gave away.

    `originals` are the texts as they were before masking, if those are kept. `about` is the path or the command that
    the text belongs to.
    """
    hidden = [secret for original in originals for secret in _hidden_in(original)]
    leaks = set()
    masks = list(_masks_in(text))
    for mask in masks:
        anchor = mask.before.rpartition(MASK)[2][-ANCHOR:]
        values: Sequence[str | None] = [value for before, value in hidden if before.endswith(anchor)]
        for value in values or [None]:
            if leak := _leak(mask, value, about):
                leaks.add(leak)
    if any(leak.has_shape for leak in leaks) or any(mask.kind or mask.name for mask in masks):
        leaks.discard(Leak("", ""))  # It is most likely one of the others again.
    return leaks


def _hidden_in(original: str) -> Iterator[tuple[str, str]]:
    """Yield each secret with what precedes it. A text that had the mask's own word in it all along hides nothing."""
    literal = [match.span() for match in re.finditer(re.escape(MASK), original)]
    for start, end in [*secret_spans(original), *literal][:MOST_MASKS]:
        yield original[max(0, start - ANCHOR) : start], original[start:end]


def _masks_in(text: str) -> Iterator[_Mask]:
    headers = [(match.start(), match[1]) for match in _FILE_HEADER.finditer(text)]
    for match in islice(re.finditer(re.escape(MASK), text), MOST_MASKS):
        before = text[max(0, match.start() - REACH) : match.start()].rpartition("\n")[2]
        after = text[match.end() : match.end() + REACH].partition("\n")[0]
        file = next((path for at, path in reversed(headers) if at < match.start()), "")
        yield _Mask(before, after, file)


def _leak(mask: _Mask, value: str | None, about: str) -> Leak | None:
    where = f"{mask.file or about} {mask.before}"
    if value == MASK or _TEST_FILE.search(where) or _is_made_up(value or ""):
        return None
    if kind := _kind_by_shape(value):
        return Leak(kind, mask.name, has_shape=True)
    if mask.kind == "private key":
        return Leak(mask.kind, "")
    if _DOCUMENT.search(where) or _LOCAL_ADDRESS.match(mask.after):
        return None
    is_real = not mask.is_in_code if value is None else _looks_real(value)
    return Leak(mask.kind, mask.name or _printed_variable(mask, about)) if is_real else None


def _printed_variable(mask: _Mask, command: str) -> str:
    """Name a value that stands alone after a command such as `printenv DB_PASSWORD`."""
    if mask.before or mask.after.strip():
        return ""
    return next(filter(named_to_hold, _VARIABLE.findall(command)), "")


def _is_made_up(value: str) -> bool:
    return bool(_MADE_UP.search(value) or (len(value) < SHORTEST_TOKEN and _COUNTING.search(value)))


def _kind_by_shape(value: str | None) -> str:
    _, kinds = mask_with_kinds(value or "")
    if not kinds or kinds[0] == "secret" or kinds[0].startswith("value of"):
        return ""
    return kinds[0]


def _looks_real(value: str) -> bool:
    if value.startswith(_PUBLISHABLE) or _END_OF_CODE.match(value):
        return False
    if looks_random(value):
        return True
    return looks_like_password(value) and not _STAND_IN.search(value) and not is_code(value, in_setting=True)
