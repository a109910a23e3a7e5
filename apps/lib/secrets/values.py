"""Telling a credential from the code, prose and placeholders that stand in the same places."""

import re
from enum import Enum, auto
from functools import lru_cache

MASK = "[masked]"
JUDGED_CHARACTERS = 200  # The start of a value says enough about it.


class Holds(Enum):
    """What a name says about its value."""

    PASSWORD = auto()  # Any text at all.
    KEY = auto()  # Any one word.
    LIKELY = auto()  # Tests pass too, so the value must look like a password.
    MAYBE = auto()  # Parsers have tokens and caches have keys, so the value must look random.
    AUTHORIZATION = auto()
    COOKIES = auto()


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# These are matched against a name's words, in lower case and joined by underscores.
PASSWORD_OWNERS = "db|sql|pg|smtp|mail|admin|user|root|redis|ssh|ftp|ldap|bind|store|key|proxy|auth|become|require"
KEY_KINDS = (
    "api|access|secret|private|priv|signing|encryption|master|license|account|subscription|role|client|shared|jwt|hmac"
    "|unseal|recovery"
)
TOKEN_KINDS = (
    "api|access|auth|refresh|bearer|bot|private|personal|security|secret|session"
    "|github|gh|gitlab|slack|npm|pypi|hf|vault"
)
_TELLING_WORDS = {
    Holds.PASSWORD: rf"pass_?(?:word|wort|wd|phrase|code)|(?:{PASSWORD_OWNERS})_?(?:pass|pwd|pw)|master_?auth|sshpass",
    Holds.KEY: rf"(?:{KEY_KINDS})_?key|(?:{TOKEN_KINDS})_?token|secret|rediscli_auth",
    Holds.AUTHORIZATION: r"authorization",
    Holds.COOKIES: r"cookie",
    Holds.LIKELY: r"(?<![a-z])(?:pass|pwd|pw|psk)|passwords",
    Holds.MAYBE: r"token|credentials?|auth|secrets|secret_id|(?<=_)(?:keys?|pat|salt|pepper|creds)|(?:app|auth)key",
}
_TELLING = {holds: re.compile(f"(?:{pattern})(?![a-z])") for holds, pattern in _TELLING_WORDS.items()}
_HARMLESS_NAME = re.compile(
    r"(?<![a-z])(?:public|publishable|pub|site|page|next|prev|continuation|sync|cache|idempotency|primary|foreign|sort"
    r"|partition|row|object|s_3|storage|step|host|gpg|dedupe?|routing|lookup|index|group|project|issue|parent|item)"
    r"_(?:keys?|token)(?![a-z])|existing_secret|pull_secret"
)
# After the telling word, as in API_KEY_PROD, these name the same secret.
_VARIANTS = _words(
    "prod production prd live dev development stage staging stg test testing qa uat sandbox local ci old new current "
    "previous primary secondary backup default admin root ro rw readonly v b base hex data value val string str text "
    "plain plaintext raw confirm confirmation again"
)
# These name something about it.
_DESCRIPTIONS = _words(
    "id ids name names file filename path dir url uri endpoint host ref arn type kind format length len size count "
    "min max limit field label hint prompt placeholder policy pattern regex re error message msg header prefix suffix "
    "env var variable version expiry expires expiration ttl timeout at time date hash hashes sha digest checksum "
    "fingerprint algorithm method mode provider required enabled class command cmd stdin usage address user username"
)
_WORD_OF_NAME = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")


@lru_cache(maxsize=4096)
def named_to_hold(name: str) -> Holds | None:
    """What the value of a variable, member or option of this name is, if it may be a secret."""
    words = "_".join(_WORD_OF_NAME.findall(name)).lower()
    endings = [(match.end(), holds) for holds, telling in _TELLING.items() for match in telling.finditer(words)]
    if not endings or _HARMLESS_NAME.search(words):
        return None
    end, holds = max(endings, key=lambda ending: ending[0])
    suffix = {word for word in words[end:].split("_") if word.isalpha()}
    if suffix & _DESCRIPTIONS:
        return None
    if suffix - _VARIANTS:
        return _with_unknown_suffix(holds, name)
    is_variable = name.isupper() and "_" in name
    if is_variable and holds is Holds.LIKELY:
        return Holds.PASSWORD
    is_credential = words[:end].endswith(("token", "auth", "credentials", "creds"))
    if holds is Holds.MAYBE and is_credential and (is_variable or name.startswith("-")):
        return Holds.LIKELY
    return holds


def _with_unknown_suffix(holds: Holds, name: str) -> Holds | None:
    """Such as DB_PASSWORD_REPLICA or passwordInput. After a dot it is an attribute or a file's extension."""
    last_part = name.rpartition(".")[2]
    if last_part != name and not named_to_hold(last_part):
        return None
    if name.isupper() and holds in (Holds.PASSWORD, Holds.KEY):
        return Holds.LIKELY
    return Holds.MAYBE


_TEMPLATE = r"""
    \$\{\{.*\}\} | \$\{[A-Za-z_][^{}]*\}? | \$\([A-Za-z<][\w.-]*(?:[ )].*)? | \{\{[ .\w$-].*\}\} | \#\{[\w.@\[\]:'"]+\}
    | \{[\w.\[\]'"()!:]*\} | %\(\w+\)s | %[srvq] | %\w+% | \$[A-Z_][A-Z0-9_]+ | <%.*%> | \{%.*%\} | <[\w -]+>
"""
_TEMPLATED = re.compile(rf"(?:[\w.:/ -]*(?:{_TEMPLATE}))[\w.:/@ ${{}}%-]*", re.VERBOSE)
_PLACEHOLDER = re.compile(
    r"""
      \\?\$[a-z_]+(?:[A-Z][a-z]+)* | \$\d | \$env:\w+ | (?:\$?\{\{|<%=?|\{%)[\w.-]*  # A variable, or a template's start
    | \\?\$[A-Z][A-Z0-9]*_[A-Z0-9_]+ | \$\{[A-Za-z_][\w.]+(?:\}|:?[-=?:].*)  # A default is judged by itself.
    | \\?\(?(?:\.[*+]|\[\^|\\[Sw][*+]).* | //p  # A pattern that looks for one
    | [\w-]*<[\w .:|/'-]+> | <[A-Za-z_-]+ | \[[A-Za-z_ ,.:-]+\]? | [\W_]* | __[A-Z_]+__ | @[A-Za-z_]+@
    | (?:~|\.{0,2})/[a-z.][a-z0-9_.-]{0,15}(?:/[\w.-]+)*/? | /(?:Users|Volumes)/.* | [A-Z]:\\.*  # A path
    | [\w./-]+\.(?:pem|key|crt|json|txt|p12|pub|ya?ml|env)
    | (?:env|file|op|vault|arn|https?|secretref|os\.environ)[:/][\w/].* | ENC[\[(].* | ![A-Za-z][a-z]+(?:Att|Value)?
    | [\w-]*(?:\*{3,}|•{3,})[\w*-]{0,8} | [\w.-]*(?:\.\.\.|…)[\w.-]{0,6} | [\w-]*[xX]{4} | -----BEGIN.*
    """,
    re.VERBOSE | re.DOTALL,
)
_PLAIN_WORDS = re.compile(r"[A-Za-z _.,:!?'-]+")
_STAND_IN = re.compile(
    r"(?<![a-z])(?:your|example|placeholder|redacted|dummy|fake|sample|here|change.?(?:me|this)|replace|enter|todo)"
    r"(?![a-z])"
    r"|^(?:true|false|null|none|nil|undefined|required|optional|hidden|string|text|unknown|include|same-origin"
    r"|yes|empty|unset|missing|present|enabled|disabled|masked|filtered|sensitive|value|write|read)\.?$"
    r"|^(?:(?:my|the|new|old|current|user|api|access|client|secret|auth|refresh)[ _-]?)?"
    r"(?:pass(?:word|wd|phrase)?|secret|token|key)$"
    r"|^(?=.* ).*(?:password|passphrase)|: *$",
    re.IGNORECASE,
)
_VARIABLE_NAME = re.compile(r"[A-Z]+(?:_[A-Z0-9]+)*_(?:KEY|TOKEN|SECRET|PASSWORD)")


def is_placeholder(value: str) -> bool:
    """Whether this stands for a secret that is somewhere else, or for one that the reader is to fill in."""
    value = value[:JUDGED_CHARACTERS]
    if _PLACEHOLDER.fullmatch(value) or _VARIABLE_NAME.fullmatch(value):
        return True
    if _TEMPLATED.fullmatch(value) and all(map(_is_word, _LETTERS_AND_DIGITS.findall(value))):
        return True
    return bool(_PLAIN_WORDS.fullmatch(value) and _STAND_IN.search(value))


_LETTERS_AND_DIGITS = re.compile(r"[A-Za-z0-9]+")
_STRING = re.compile(r"""(?<=[(\[,=])(["'`]).*?(?:\1|$)""")
_CALL_OR_MEMBER = re.compile(r"[&*@:!($\\]*[A-Za-z_][\w$]*(?:!?[(\[]|[<{][A-Za-z]|(?:[?!]?\.|::|->)[A-Za-z_$#(\[])")
_NOT_IN_CODE = re.compile(r"[%^~]|\w[@#\\]|[)\]}]\w|\w[!$&*]\w|[!$&*@#+=-]{3}|\w!$")
_IDENTIFIER = re.compile(r"[&*@:!$-]?[A-Za-z_$]+(?:\d{0,2}_+[A-Za-z]+\d{0,2})*[.:!?]?")
_NAMES_A_SECRET = re.compile(r"key|token|secret|password", re.IGNORECASE)
_CONSTANT = re.compile(r"[A-Z]+(?:_[A-Z]+\d{0,2})+")


def is_code(value: str, *, in_setting: bool) -> bool:
    """For a value without quotes. In a setting, such as NAME=value or --name value, one plain word is not code."""
    value = value[:JUDGED_CHARACTERS]
    if _CONSTANT.fullmatch(value):
        return True
    bare = _STRING.sub("", value)
    if _is_expression(bare) and (not in_setting or _NAMES_A_SECRET.search(bare) or not looks_random(bare)):
        return True
    if in_setting or looks_random(value):
        return False
    return bool(_IDENTIFIER.fullmatch(value)) or not looks_like_password(value)


def _is_expression(text: str) -> bool:
    """A call, a subscript or a member, made of words."""
    if not _CALL_OR_MEMBER.match(text) or _NOT_IN_CODE.search(text):
        return False
    return all(map(_is_word, _LETTERS_AND_DIGITS.findall(text)))


def _is_word(piece: str) -> bool:
    """Whether someone might write these letters and digits in a name, as with b64decode or getAPIKey2."""
    words = _WORD_OF_NAME.findall(piece.rstrip("0123456789"))
    return len(words) <= 2 or len(piece) >= 2.9 * len(words)


_CHANGE_OF_CLASS = re.compile(r"[A-Za-z](?=\d)|\d(?=[A-Za-z])")
_SYLLABLES = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{3,}(?![a-z])")
_UNSPEAKABLE = re.compile(r"^[^aeiouy]+$|[^aeiouy]{6}|q[^ul]", re.IGNORECASE)
_DATE_OR_VERSION = re.compile(r"\d{4}-\d\d-\d\d|[v^~<>=]*\d+\.\d+(?:[.-]|$)")
_TECHNICAL_WORD = re.compile(
    r"(?:sha|md|utf|base|u?int|float|aes|rsa|[hre]s|x|ed|oauth|pkcs|argon|ipv|v)-?\d+|aws4-.*", re.I
)
_NUMBERED_WORDS = re.compile(r"[A-Za-z]+(?:[_./-](?:[A-Za-z]+|[vV]?\d{1,2}))+")


def looks_random(value: str) -> bool:
    """Whether a machine seems to have made this up: it is long, and mostly not words."""
    value = value[:JUDGED_CHARACTERS]
    if len(value) < 12 or " " in value or not value.isascii() or _DATE_OR_VERSION.match(value):
        return False
    pieces = _LETTERS_AND_DIGITS.findall(value)
    size = sum(map(len, pieces))
    spoken = sum(len(word) for word in _SYLLABLES.findall(value) if len(word) > 2 and not _UNSPEAKABLE.search(word))
    if len(_CHANGE_OF_CLASS.findall(value)) >= 3:
        return spoken < 0.8 * size
    if value.isdigit():
        return False
    return any(len(piece) >= 12 or not _is_word(piece) for piece in pieces) and spoken < 0.6 * size


def looks_like_password(value: str) -> bool:
    """Whether this is random, or letters with the digits or punctuation that people add to a password."""
    if len(value) < 6 or " " in value or not re.search("[A-Za-z]", value):
        return False
    if _TECHNICAL_WORD.fullmatch(value):
        return False
    if _DATE_OR_VERSION.match(value) or _NUMBERED_WORDS.fullmatch(value):
        return looks_random(value)
    return bool(re.search(r"\d|\w[!@#$%^&*]", value)) or looks_random(value)


def is_secret(holds: Holds, value: str) -> bool:
    """Whether to mask this value under such a name."""
    if value.startswith(MASK):
        return True  # Whatever else is in it was left by earlier rules, or by a rule that knows only a part.
    if len(value) < 4 or is_placeholder(value):
        return False
    if holds is Holds.PASSWORD:
        return True
    if holds in (Holds.LIKELY, Holds.AUTHORIZATION):
        return looks_like_password(value) and not is_code(value, in_setting=True)
    if holds in (Holds.MAYBE, Holds.COOKIES):
        return looks_random(value) and not is_code(value, in_setting=True)
    return len(value) >= 6 and " " not in value
