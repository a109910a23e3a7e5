"""Finding the names that tell of a secret, such as DB_PASSWORD, apiKey and --token."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from apps.lib.secrets.extents import Lead, Value
from apps.lib.secrets.rules import as_ascii, matcher
from apps.lib.secrets.values import (
    KEY_KINDS,
    PASSWORD_OWNERS,
    TOKEN_KINDS,
    Holds,
    is_code,
    is_secret,
    looks_like_password,
    looks_random,
    named_to_hold,
)

LONGEST_HALF = 60  # Of a name, on either side of its telling word.

_STEMS = ("pass", "pw", "psk", "secret", "key", "token", "auth", "cred", "cookie", "_pat", "salt", "pepper")
_STEM_FINDERS = [re.compile(rf"{stem}[\w.-]{{0,{LONGEST_HALF}}}".encode()) for stem in _STEMS]
_NAME_CHARACTERS = b"abcdefghijklmnopqrstuvwxyz0123456789_.-"
_DEAD_END = re.compile(  # No rule finds a value after these, and they follow most names in code.
    rb"""[);/}]|[({]\w|\(\)|,(?! value)|["']\)(?!\s*[|?o{.])| (?:\.\.\.|}}|[!=]= (?:nil|None|""))"""
    rb"""|["']?(?:=|:? )"?\$\{?[A-Z_]++}?"?\s"""
)
_LABEL = re.compile(rf"\b(?:{KEY_KINDS}) key(?: \d(?=:))?".encode())  # A name of two words, such as "API key".
_TOKEN = re.compile(r"[\w+/=.~:|-]+")
_LONG_WORD = re.compile(r": +[\"']?[A-Za-z0-9+/]{24}")

# The hint: most names are enough for it, but those that code is full of need a value that may be random.
_SURE = (
    rf"pass[_-]?(?:w|phrase|code)|secret|authorization|cookie|masterauth|(?:{PASSWORD_OWNERS})[_.-]?(?:pass|pw)"
    rf"|(?:{KEY_KINDS})[_. -]?key|(?:{TOKEN_KINDS})[_.-]?token"
)
_IN_CAPITALS = r"_(?:TOKEN|KEY|PASS|PW|PSK|AUTH|CRED|PAT\b|SALT|PEPPER)|\b(?:PASS|TOKEN|KEY) ?="
_SHORT = r"""(?:\b|_|\\n)(?:[Pp]ass|(?i:pwd?|psk))[\\"' ]*[=:]|[a-z](?:Pass|Pwd?)\b|-(?:token|pass|pwd?)[\\"'= ]"""
_UNSURE = r"(?i:token|key|auth|cred(?:s|entials?)|_pat|salt|pepper)s?(?:[_A-Z0-9-]\w*)?"
_BETWEEN = r"(?:[[:punct:] \t]|\r?\n *\d*\?*|\\[nr])+"
_KEYWORD = r"(?:(?:Parameter)?[Vv]alue|default|is|str|string|or|key|name|unwrap_or)"
_UNUSUAL = r"[\w+/=~!@#$%^&*-]*(?:[A-Za-z]\d|\d[A-Za-z]|[a-z][A-Z][a-z][A-Z]|[a-z][A-Z][A-Z][a-z]|[a-z]{16})|masked\]"
_BEFORE_A_VALUE = rf"{_UNSURE}{_BETWEEN}(?:{_KEYWORD}{_BETWEEN})*(?:{_UNUSUAL})"
_IN_A_PAIR = r"""(?:[Nn]ame|Key|variable|output)[\\"':=> ]+[\w./-]*(?i:token|key|auth)(?:[\\"'<]|\r?\n)"""
HINT = rf"(?i:{_SURE})|{_IN_CAPITALS}|{_SHORT}|{_BEFORE_A_VALUE}|{_IN_A_PAIR}"
_may_hold_a_random_word = matcher(f"{_IN_CAPITALS}|{_BEFORE_A_VALUE}|{_IN_A_PAIR}")


@dataclass
class Name:
    """A telling name at its place in a text."""

    source: str
    start: int
    end: int
    text: str
    holds: Holds
    lead: Lead

    @property
    def is_flag(self) -> bool:
        return self.text.startswith("--") or (self.text.startswith("-") and not self.lead.starts_line)

    def is_clearly_secret(self, value: Value) -> bool:
        """Whether a value looks the part, for where the syntax proves little."""
        text = value.text.rstrip(".,;:)")
        if not is_secret(self.holds, text) or (not value.quoted and is_code(text, in_setting=False)):
            return False
        if self.holds is Holds.PASSWORD:
            return looks_like_password(text) and (looks_random(text) or not text.startswith("("))
        return looks_random(text) and bool(_TOKEN.fullmatch(text))


def telling_names(text: str) -> Iterator[Name]:
    """The names that a secret may follow, in order."""
    data = as_ascii(text)
    lower = data.lower()
    stems = []
    for stem_finder in _STEM_FINDERS:
        stems += [match.span() for match in stem_finder.finditer(lower)]
    done = 0
    for stem, end in sorted(stems):
        if stem < done or _DEAD_END.match(data, end):
            continue
        done = end
        before = lower[max(0, stem - LONGEST_HALF) : stem]
        start = stem - len(before) + len(before.rstrip(_NAME_CHARACTERS))
        label = lower[start:end] == b"key" and _LABEL.search(lower, max(0, start - 20), end + 3)
        if label and label.end() >= end:
            start, end = label.span()
        holds = _holds(text, start, end)
        if holds and (holds is not Holds.MAYBE or _may_hold_a_random_word(text[max(0, start - 20) : end + 100])):
            yield Name(text, start, end, text[start:end], holds, Lead(text, start))


def _holds(text: str, start: int, end: int) -> Holds | None:
    """What the name here holds. Two need the right sign: `key: x` mostly names an entry, and `PASS: x` a test."""
    name = text[start:end]
    is_assigned = text.startswith(("=", " ="), end)
    if " " in name:
        return Holds.LIKELY
    if name.lower() == "--key" or (name.lower() == "key" and (is_assigned or _LONG_WORD.match(text, end))):
        return Holds.MAYBE
    if name == "PASS" and not is_assigned:
        return None
    return named_to_hold(name)
