"""The value after a name with no sign between them: after a flag, a directive, or in a sentence."""

import re
from collections.abc import Iterator

from apps.lib.secrets import headers
from apps.lib.secrets.extents import Value, ends_line, value_at
from apps.lib.secrets.names import Name
from apps.lib.secrets.rules import Span
from apps.lib.secrets.values import (
    COMMON_WORDS,
    MASK,
    TYPE_NAME,
    Holds,
    is_code,
    is_secret,
    looks_like_password,
    looks_random,
)

_AFTER_FLAG = re.compile(r"""["']?(?:,\s{0,80}(?=["'])|[ \t]*\\\r?\n[ \t]*|\r?\n[ \t]*- +| +)""")
_SPACES = re.compile(r"`?[ \t]{1,60}(?:[|│][ \t]{1,60})?")
_IN_A_SENTENCE = re.compile(r"(?:(?: is \w+)? for [\w@.' -]{1,40}?)?(?: (?:is|was|to|is now|set to):?|:| [07]) +")
_SHORT_WORD = re.compile(r"(?:[A-Za-z]{1,11}|[^\w\s\"'`]{1,3})[.,:;)]?\s")
_SETTER = re.compile(
    r"(?:\b(?:ENV|ARG|[Ss]et[Ee]nv|setx|set(?: -\w+)+|define|fastcgi_param|proxy_set_header|(?i:config set))"
    r"|\b(?:config(?:ure)?|secrets?|variables?|env) (?:set|add)|\bgit config(?: --\w+)*|\blogin[ \t]+\S+)"
    r"""[ \t]+["']?(?://\S+:)?$"""
)
_DIRECTIVES = frozenset({"requirepass", "masterauth", "rootpw", "bindpw", "auth_pass", "auth-pass"})
_LOGIN_LINE = re.compile(r"\b(?:login|user)[ \t]+\S+\r?\n.*$")


def after_flag(name: Name) -> Iterator[Span]:
    """Find the value in --token value, also as two items of a list."""
    text = name.source
    gap = _AFTER_FLAG.match(text, name.end)
    if not gap or name.text.startswith(("--no-", "--ask-", "--with-", "--show-")):
        return
    value = value_at(text, gap.end(), name.lead)
    if value.text.startswith("-") and not looks_random(value.text):
        return
    if is_secret(name.holds, value.text) and (value.quoted or _is_argument(gap[0], value.text)):
        yield value.span


def _is_argument(gap: str, word: str) -> bool:
    """Whether this is an argument rather than what follows a flag in a help text or a sentence."""
    if is_code(word, in_setting=True):
        return False
    if looks_like_password(word) or word.startswith(MASK):
        return True
    if gap.startswith(("  ", '"', "'")) or word.isupper() or TYPE_NAME.fullmatch(word):
        return False
    return word.rstrip(".,:;)").lower() not in COMMON_WORDS and not word.startswith(("[", "(", "<"))


def after_space(name: Name) -> Iterator[Span]:
    """Find the value in ENV NAME value, .netrc, SQL's PASSWORD 'value', a table's row or "the password is value"."""
    text = name.source
    gap = _IN_A_SENTENCE.match(text, name.end) or _SPACES.match(text, name.end)
    if not gap or _is_prose(name, gap) or name.lead.text.endswith("/"):
        return
    if headers.is_header(name.holds, text, gap.end()) and _SETTER.search(name.lead.text):
        yield from headers.header_values(name.holds, text, gap.end())
        return
    value = value_at(text, gap.end(), name.lead)
    if value.quoted and text[value.start - 1] == name.lead.open_quote and not gap[0].startswith("`"):
        return
    if gap[0].isspace() and _is_set_by_a_space(name, value):
        if is_secret(name.holds, value.text) and (value.quoted or not is_code(value.text, in_setting=True)):
            yield value.span
    elif name.is_clearly_secret(value):
        yield value.span


def _is_prose(name: Name, gap: re.Match[str]) -> bool:
    """Whether a short word follows and nothing sets it. This quick look settles most names in sentences."""
    if not _SHORT_WORD.match(name.source, gap.end()) or name.text in _DIRECTIVES or name.text == "password":
        return False
    return not _SETTER.search(name.source, max(0, name.start - 60), name.start)


def _is_set_by_a_space(name: Name, value: Value) -> bool:
    if value.quoted and name.holds is Holds.PASSWORD and name.source[value.start - 1] != "`":
        return True
    if not value.quoted and (value.text.lower() in COMMON_WORDS or value.text.startswith("-")):
        return False
    if name.text in _DIRECTIVES or _SETTER.search(name.lead.text[-80:]):
        return True
    follows_login = _LOGIN_LINE.search(name.source, max(0, name.start - 120), name.start)
    return name.text == "password" and bool(follows_login) and ends_line(name.source, value.end)
