"""Telling a credential from the code, prose and placeholders that stand in the same places."""

import re
from enum import Enum, auto
from functools import lru_cache


class Holds(Enum):
    """What a name says about its value."""

    PASSWORD = auto()  # Any text at all.
    KEY = auto()  # Any one word.
    MAYBE = auto()  # Parsers have tokens and caches have keys, so the value must look random.
    AUTHORIZATION = auto()
    COOKIES = auto()


_KEY_KINDS = "api|access|secret|private|signing|encryption|master|license|account|subscription|role"
_TOKEN_KINDS = "api|access|auth|refresh|bearer|bot|private|personal|security|github|gh|gitlab|slack|npm|hf|vault"
_NAMES = {
    Holds.PASSWORD: r"pass(?:word|wd|phrase)|(?:db|sql|smtp|mail|admin|user|root|redis|ssh)[_-]?(?:pass|pwd)",
    Holds.KEY: rf"secret|(?:{_KEY_KINDS})[_.-]?key(?:[_-]?(?:base|data))?|(?:{_TOKEN_KINDS})[_.-]?token",
    Holds.AUTHORIZATION: r"authorization",
    Holds.COOKIES: r"cookie",
    Holds.MAYBE: r"token|credentials?|auth|(?<![a-z])(?:pass|pwd)|(?-i:[A-Z]_KEY)",
}
_NAME_ENDINGS = {holds: re.compile(f"(?:{pattern})$", re.IGNORECASE) for holds, pattern in _NAMES.items()}
_HARMLESS_NAME = re.compile(r"(?:public|publishable|page|next|continuation|cache|idempotency)[_-]?(?:key|token)$", re.I)

_PLACEHOLDER = re.compile(
    r"""^(?: \$[A-Z_][A-Z0-9_]*$ | \$[a-z_]+$ | \$\d$ | \$env: | <.*>$ | \{.*\}$ | \[.*\]$ | %\w+%$ | [\W_]*$
           | (?:~|\.{0,2})/[a-z.][\w.-]{0,15}(?:/[\w.-]+)*$ | (?:env|file|op|vault|arn|https?): )
       | \$[{(] | \{\{ | \#\{ | %\(\w+\)s | %[sr]$ | \{\w*\} | \*\*\* | \.\.\. | … | \[masked\] | [xX]{4}$""",
    re.VERBOSE,
)
_PLAIN_WORDS = re.compile(r"[A-Za-z _.:!?-]+")
_STAND_IN = re.compile(
    r"(?<![a-z])(?:your|example|placeholder|redacted|dummy|fake|sample|here|change.?(?:me|this)|replace|enter|todo)"
    r"(?![a-z])"
    r"|^(?:true|false|null|none|nil|undefined|required|optional|hidden|string|text|unknown|include|same-origin)$"
    r"|^(?:(?:my|the|new|old|current|user|api|access|client|secret|auth|refresh)[ _-]?)?"
    r"(?:pass(?:word|wd)?|secret|token|key)$"
    r"|^(?=.* ).*password",
    re.IGNORECASE,
)
_VARIABLE_NAME = re.compile(r"[A-Z]+(?:_[A-Z0-9]+)*_(?:KEY|TOKEN|SECRET|PASSWORD)")
_REFERENCE = re.compile(r"[&*@:]?[A-Za-z_$]+\d{0,2}(?:(?:\??\.|::|->|_+)[A-Za-z_$]+\d{0,2})+[!?]?")
_WORD = re.compile(r"[&*@:!-]?[A-Za-z_]+[.:!?]?")
_CHANGE_OF_CLASS = re.compile(r"[A-Za-z](?=\d)|\d(?=[A-Za-z])")


@lru_cache(maxsize=4096)
def named_to_hold(name: str) -> Holds | None:
    if _HARMLESS_NAME.search(name):
        return None
    return next((holds for holds, ending in _NAME_ENDINGS.items() if ending.search(name)), None)


def is_placeholder(value: str) -> bool:
    value = value[:200]
    if _PLACEHOLDER.search(value) or _VARIABLE_NAME.fullmatch(value):
        return True
    return bool(_PLAIN_WORDS.fullmatch(value) and _STAND_IN.search(value))


def is_code(value: str, *, in_setting: bool) -> bool:
    """For a value without quotes. In a setting, such as NAME=value or --name value, one plain word is not code."""
    if _REFERENCE.fullmatch(value[:200]):
        return not in_setting or value.isupper() or "." in value
    return not in_setting and bool(_WORD.fullmatch(value))


def looks_random(value: str) -> bool:
    if len(value) < 12 or " " in value:
        return False
    changes = len(_CHANGE_OF_CLASS.findall(value))
    return changes >= 3 or (len(value) >= 16 and bool(re.search(r"\d{4}", value) and re.search("[A-Za-z]", value)))


def is_secret(holds: Holds, value: str) -> bool:
    if len(value) < 4 or is_placeholder(value):
        return False
    if holds is Holds.PASSWORD:
        return True
    if holds is Holds.MAYBE:
        return looks_random(value)
    return len(value) >= 6 and " " not in value
