"""Telling a credential from the code, prose and placeholders that stand in the same places."""

import re
from enum import Enum, auto
from functools import lru_cache

MASK = "[masked]"
JUDGED_CHARACTERS = 200  # The start of a value says enough about it.


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


COMMON_WORDS = _words(  # These stand where a password might, and are none.
    """about above after again also always argument arguments auth authentication based been before being below both
    cannot change changed correct could default does else empty entered expired failed field file flag flags form from
    given hash hashed have help here incorrect input instead into invalid length like login manager missing must name
    needed never only option options over parameter prompt protected provided requires reset rules same secret set
    should since specified stdin still stored such supplied than that their them then there they this through unless
    used user username uses using valid via when where which while will with without would wrong"""
)
PROGRAMS = _words(
    """ansible ansible-playbook aws bash bun bundle cargo composer createdb curl deno docker docker-compose dotnet
    dropdb echo env exec flask git go gradle helm java just kubectl make mix mongosh mvn mysql mysqldump node npm npx
    php pnpm pg_dump pg_dumpall pg_isready pg_restore poetry postgres psql pytest python python3 rails rake redis-cli
    restic ruby sh ssh sshpass sudo terraform tox uv uvicorn yarn"""
)
TYPE_NAME = re.compile(
    r"(?i:str|strings?|bytes|bytearray|bool|boolean|int|integer|number|float|object|any|never|void|buffer|list|dict"
    r"|array|function|callable|varchar|char)[?!]?"
    r"|[A-Z]\w*(?:Str|String|Types?|Field|(?:Private|Api|API|Crypto)Key|Like|Provider|Source|Ref|Config|Options|Bytes)"
)


class Holds(Enum):
    """What a name says about its value."""

    PASSWORD = auto()  # Any text at all.
    KEY = auto()  # Any one word.
    LIKELY = auto()  # Tests pass too, so the value must look like a password.
    MAYBE = auto()  # Parsers have tokens and caches have keys, so the value must look random.
    AUTHORIZATION = auto()
    COOKIES = auto()
    SETTINGS = auto()  # An env file has values that may be secret, each after a name of its own.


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
    holds = None
    end = 0
    for candidate, pattern in _TELLING_WORDS.items():
        for match in re.finditer(f"(?:{pattern})(?![a-z])", words):
            if match.end() > end:  # The last telling word decides.
                holds = candidate
                end = match.end()
    if not holds or _HARMLESS_NAME.search(words):
        return None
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
    """Judge a name such as DB_PASSWORD_REPLICA. A suffix after a dot is an attribute or a file's extension."""
    last_part = name.rpartition(".")[2]
    if last_part != name and not named_to_hold(last_part):
        return None
    if name.isupper() and holds in (Holds.PASSWORD, Holds.KEY):
        return Holds.LIKELY
    return Holds.MAYBE


_TEMPLATE = re.compile(
    r"""
      \$\{\{.*\}\} | \$\{[A-Za-z_](?:[^{}]*\}|[\w.()]*$) | \$\([A-Za-z<][\w.-]*(?:\)|[ ].*|$) | \{\{[ .\w$-].*\}\}
    | \#\{[\w.@\[\]:'"]+\} | \{(?=.*\w|\})[\w.\[\]'"()!:]*\} | %\(\w+\)s | %[srvq] | %\w+% | \$[A-Z_][A-Z0-9_]+
    | <%.*%> | \{%.*%\} | <[\w -]+> | ^(?: [\w-]*<[\w .:|/'-]+> | <[A-Za-z_-]+ | \[[A-Za-z_ ,.:-]+\]? )$
    """,
    re.VERBOSE,
)
_ONLY_TEMPLATES = re.compile(r"[\\.:@ _-]*\0[\0\\.:@ _-]*(?:/[\0\w./-]*)?")
_TEXT_WITH_TEMPLATES = re.compile(r"[\w.:/ -]*\0[\0\w.:/@ ${}%-]*")
_REFERENCE = re.compile(
    r"""
      \\?\$[a-z_]+(?:[A-Z][a-z]+)* | \$\d | \$env:\w+ | (?:\$?\{\{|<%=?|\{%)[\w.-]*  # A variable, or a template's start
    | \\?\$[A-Z][A-Z0-9]*_[A-Z0-9_]+ | \$\{[A-Za-z_][\w.]+(?:\}|:?[-=?:].*\}|:[-=?][\w$({-]*)  # A default is apart.
    | [A-Z]+(?:_[A-Z0-9]+)*_(?:KEY|TOKEN|SECRET|PASSWORD) | __[A-Z_]+__ | @[A-Za-z_]+@  # A name
    | (?:~|\.{0,2})/[a-z.][a-z0-9_.-]{0,15}(?:/[\w.-]+)*/? | /(?:Users|Volumes)/.* | [A-Z]:\\[\w .\\-]*  # A path
    | [\w./-]+\.(?:pem|key|crt|json|txt|p12|pub|ya?ml|env)
    | (?:env|file|op|vault|arn|https?|secretref|os\.environ)[:/][\w/].* | ENC[\[(].* | ![A-Za-z][a-z]+(?:Att|Value)?
    | [\w-]*(?:\*{3,}|•{3,})[\w*-]{0,8} | [\w.-]*(?:\.\.\.|…)[\w.-]{0,6} | [\w-]*[xX]{4} | -----BEGIN.*
    """,
    re.VERBOSE | re.DOTALL,
)
_PATTERN_OR_PROMPT = re.compile(r"\\?\(?(?:\.[*+]|\[\^|\\[Sw][*+]).*|//p|[\W_]*|[A-Za-z _.,:!?'-]+: *", re.DOTALL)
_PLAIN_WORDS = re.compile(r"[A-Za-z _.,:!?'-]+")
_STAND_IN = re.compile(
    r"(?<![a-z])(?:your|example|placeholder|redacted|dummy|fake|sample|here|change.?(?:me|this)|replace|enter|todo)"
    r"(?![a-z])"
    r"|^(?:true|false|null|none|nil|undefined|required|optional|hidden|string|text|unknown|include|same-origin"
    r"|yes|empty|unset|missing|present|enabled|disabled|masked|filtered|sensitive|value|write|read)\.?$"
    r"|^(?:(?:my|the|new|old|current|user|api|access|client|secret|auth|refresh)[ _-]?)?"
    r"(?:pass(?:word|wd|phrase)?|secret|token|key)$"
    r"|^(?=.* ).*(?:password|passphrase)",
    re.IGNORECASE,
)


def is_reference(value: str) -> bool:
    """Whether all of this stands for a secret that is somewhere else, or for one that the reader is to fill in."""
    value = value[:JUDGED_CHARACTERS]
    if _REFERENCE.fullmatch(value) or _is_template(value, _ONLY_TEMPLATES):
        return True
    return bool(_PLAIN_WORDS.fullmatch(value) and _STAND_IN.search(value) and _is_made_of_words(value))


def is_filled_in(value: str) -> bool:
    """Whether this is a value rather than a reference, a text with one in it, or a pattern that looks for one."""
    value = value[:JUDGED_CHARACTERS]
    is_a_stand_in = _PATTERN_OR_PROMPT.fullmatch(value) or is_reference(value)
    return not is_a_stand_in and not _is_template(value, _TEXT_WITH_TEMPLATES)


def _is_template(value: str, shape: re.Pattern[str]) -> bool:
    """Whether the value has this shape, in which a NUL stands for each template."""
    return bool(shape.fullmatch(_TEMPLATE.sub("\0", value))) and _is_made_of_words(value)


_LETTERS_AND_DIGITS = re.compile(r"[A-Za-z0-9]+")
_STRING = re.compile(r"""(?<=[(\[,=])(["'`]).*?(?:\1|$)""")
_CALL_OR_MEMBER = re.compile(r"[&*@:!($\\]*[A-Za-z_][\w$]*(?:!?[(\[]|[<{][A-Za-z]|(?:[?!]?\.|::|->)[A-Za-z_$#(\[])")
_NOT_IN_CODE = re.compile(r"[%^~]|\w[@#\\]|[)\]}]\w|\w[!$&*]\w|[!$&*@#+=-]{3}|\w!$")
_IDENTIFIER = re.compile(r"[&*@:!$-]?[A-Za-z_$]+(?:\d{0,2}_+[A-Za-z]+\d{0,2})*[.:!?]?")
_NAMES_A_SECRET = re.compile(r"key|token|secret|password", re.IGNORECASE)
_CONSTANT = re.compile(r"[A-Z]+(?:_[A-Z]+\d{0,2})+")


def is_code(value: str, *, in_setting: bool) -> bool:
    """Whether a value without quotes is code. In a setting, such as --name value, one plain word is not."""
    value = value[:JUDGED_CHARACTERS]
    if _CONSTANT.fullmatch(value):
        return True
    bare = _STRING.sub("", value)
    is_expression = _CALL_OR_MEMBER.match(bare) and not _NOT_IN_CODE.search(bare) and _is_made_of_words(bare)
    if is_expression and (not in_setting or _NAMES_A_SECRET.search(bare) or not looks_random(bare)):
        return True
    if in_setting or looks_random(value):
        return False
    return bool(_IDENTIFIER.fullmatch(value)) or not looks_like_password(value)


def _is_made_of_words(text: str) -> bool:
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
    if value.isdigit() or spoken >= 0.6 * size:
        return False
    return any(len(piece) >= 12 or not _is_word(piece) for piece in set(pieces))


def is_random(value: str) -> bool:
    return looks_random(value) and is_filled_in(value)


def looks_like_password(value: str) -> bool:
    """Whether this is random, or letters with the digits or punctuation that people add to a password."""
    if len(value) < 6 or " " in value or not re.search("[A-Za-z]", value) or _TECHNICAL_WORD.fullmatch(value):
        return False
    if _DATE_OR_VERSION.match(value) or _NUMBERED_WORDS.fullmatch(value):
        return looks_random(value)
    return bool(re.search(r"\d|\w[!@#$%^&*]", value)) or looks_random(value)


def is_secret(holds: Holds, value: str) -> bool:
    """Whether to mask this value under such a name."""
    if value.startswith(MASK):
        return True  # Whatever else is in it was left by earlier rules, or by a rule that knows only a part.
    if len(value) < 4 or not is_filled_in(value):
        return False
    if holds is Holds.PASSWORD:
        return True
    if holds in (Holds.LIKELY, Holds.AUTHORIZATION):
        return looks_like_password(value) and not is_code(value, in_setting=True)
    if holds in (Holds.MAYBE, Holds.COOKIES):
        return looks_random(value) and not is_code(value, in_setting=True)
    return len(value) >= 6 and " " not in value
