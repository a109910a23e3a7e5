"""The rules for what is secret in a config: by a value's key, and inside a URL, a command line or a comment.

A config is short and its owner can open the file, so these rules mask more readily than those for transcripts.
They go by names alone, whichever agent's file holds them.
Raise `secrets.VERSION` when they change, so that stored configs are masked again.
"""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from apps.configfiles.data import NON_TEXT_MASK, Fields, KeyPath, dotted
from apps.configfiles.spans import Replacement, replaced
from apps.lib.secrets import MASK
from apps.lib.text import clean, safe_text

_SECRET_TABLES = frozenset({"env", "environment", "headers", "http_headers", "query_params", "secrets"})
_TABLES_OF_ENTRIES = frozenset({"agents", "mcps", "mcpServers", "mcp_servers"})  # An entry may be named "env".
_PROSE_KEYS = frozenset({"prompt", "body", "description", "developer_instructions"})
_WAYS_TO_SIGN_IN = frozenset({"oauth", "chatgpt", "ema_auth"})
_SECRET_WORDS = frozenset(
    {"auth", "authorization", "bearer", "cookie", "credential", "credentials", "creds", "dsn", "jwt", "key"}
    | {"hmac", "keys", "mnemonic", "otp", "pass", "pat", "phrase", "psk", "pw", "pwd", "salt", "sas", "secrets"}
    | {"sig", "signature"}
)
_SECRET_ENDING = re.compile(
    r"(?:(?<!by)(?<!com)pass|passw(?:or)?ds?|passphrase|passcode|token|secret"
    r"|(?:access|api|app|auth|license|private|secret)keys?)$"
)
# As the last word of a name, these say that the value is about a secret and is not one: `token_url`, `--key-file`.
_ABOUT_A_SECRET = frozenset(
    {"dir", "enabled", "endpoint", "env", "file", "helper", "id", "instructions", "issuer", "limit", "method", "mode"}
    | {"name", "path", "port", "provider", "scope", "scopes", "server", "store", "timeout", "type", "uri", "url"}
    | {"user", "username", "var", "vars"}
)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_REFERENCE = re.compile(
    r"(?:(?:Bearer|Basic|Token) )?(?:\$\{(?:(?:env|input):[\w-]+|\w+(?::-)?)\}|\$[A-Z_][A-Z0-9_]*|%[A-Z_][A-Z0-9_]*%)"
)
_SWITCHES = frozenset({"true", "false", "none", "null"})
_SCHEME = re.compile(r"(?:Bearer|Basic|Token) +")

_PASSWORD_OPTIONS = frozenset({"-p", "-P", "-k"})
_HEADER_OPTION = re.compile(r"-H|--(?:\w+-)?headers?")
_LABELLED_OPTION = re.compile(r"-[eu]|--(?:\w+-)?(?:(?:set)?env(?:ironment|-vars?)?|user|login|build-arg)")
_LABEL = re.compile(r"""["']?[\w.@+-]+(?:=|:(?!//) ?)""")
_HEADER_LABEL = re.compile(r"""["']?[\w.-]+(?:=|:(?!//) ?| )""")
_HEADER_NAME = re.compile(r"(?i:x-[\w-]+|[\w-]*(?:authorization|cookie|key|token)):?")
_LATER_PAIR = re.compile(r";[\w ]+=")
_VARIABLE = re.compile(r"[A-Z_][A-Z0-9_]*=")
# What else follows -p: ports, a Python version, a path, a scoped package, a URL.
_NOT_A_PASSWORD = re.compile(
    r"(?:[\d.]+:){0,2}\d{1,5}(?:/tcp|/udp)?|3\.\d+|(?:~|\.\.?)(?:/\S*)?|/[a-z_./-]+|@[a-z0-9-]+/[a-z0-9.-]+(?:@\S+)?"
    r"|https?://\S+"
)
_GLUED_OPTION = re.compile(
    r"(?<!\S)(-p(?!(?:ass|ath|lugin|ort|refix|rint|ro(?:file|ject|tocol|xy)|w\b))(?=\S)"
    r"""|-e(?=["']?[A-Z_][A-Z0-9_]*=)|-[Hu](?=["']?[\w.@+-]+:))"""
)
_NAME = re.compile(r"""(?<![\w.-])([\w.-]++)(?:\\?["']|\])?\s*[=:](?!//)\s*""")
_OPTION = re.compile(r"""(?<![^\s"'])(--?[A-Za-z][\w-]*+)(?:=|(?:\s|\\\n)++|["'],\s*)(?!--|-\w\b)""")
_QUOTED = re.compile(r"""(\\?["'])((?:(?!\1)(?:\\.|.))*)""", re.DOTALL)
_BARE = re.compile(
    r"""(?:\\ (?!-)|=(["'])(?![\s,;)}\]])[^"']*\1"""  # A space that is escaped, or quoted as in NAME="a b".
    r"""|[^\s"'&;]|[&;](?![\s&]|$|[\w. -]{1,40}=)|["'](?![\s,;)}\]]|$))+"""
)
_IN_QUERY = re.compile(r"""[^&#\s"']+""")
_IN_CONNECTION_STRING = re.compile(r"""[^;"'\n]+""")
_WITH_SPACES = re.compile(r"""(?:(?! -| &&)[^"'\n])+""")
_JSON_START = re.compile(r"""[{[][\s{[]*\\?["']""")
_JSON_PART = re.compile(rf"{_QUOTED.pattern}\1(\s*:)?|[][{{}}]", re.DOTALL)
_KNOWN_BY_PLACE = (
    re.compile(r"://[^/\s:]*+:(?!\d{1,5}/)(\S{1,400})@"),
    re.compile(r"://(?!git@)([^/\s:@]++)@"),
    re.compile(r"(?<![\w/.-])[\w.-]++[:/](?!//)(\S{1,400})@(?:tcp\(|unix\(|/|[\w.-]+:\d{2,5}\b)"),  # No scheme.
    re.compile(rf"""--headers? +{_HEADER_NAME.pattern} +(?:{_SCHEME.pattern})?+["']?([^\s"']+)"""),
)
_PATH_TOKEN = re.compile(r"(?<=[^/]/)(?=[\w=-]*\d)(?=[\w=-]*[A-Za-z])[\w=-]{24,}+(?=[/?#]|$)")
_TOKEN = re.compile(r"(?<![\w+/%-])[\w+%-][\w+/=%-]{15,}+")
_LATER_WORD = re.compile(rf"""(?<=\s){_TOKEN.pattern}(?![^\s"'])""")
_RANDOM_RUN = re.compile(r"[A-Za-z0-9]{16,}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_NAME_IN_COMMENT = re.compile(r"([A-Za-z][\w-]*+)([\"']?\s*[=:])?[\s\"',]*")
_VALUE_IN_COMMENT = re.compile(r"[=:]\s*|(?=[\"'])")


def storable(text: str) -> str:
    return clean(text).encode(errors="replace").decode()


def masked_value(value: Any, path: KeyPath) -> Any:
    """Hide the secrets in the text, number or flag at this path."""
    name = dotted(path[-1:])
    if _is_in_secret_table(path):
        return hidden(value)
    if not isinstance(value, str):
        is_secret = _ends_in_secret_word(name) and not isinstance(value, bool)
        return hidden(value) if is_secret else value
    if name in _PROSE_KEYS:
        return storable(safe_text(value))
    if _names_a_secret(path) and value not in _WAYS_TO_SIGN_IN:
        return hidden(value)
    return storable(_masked_text(value))


def masked_item(items: list[Any], index: int, path: KeyPath) -> Any:
    """Hide the secrets in a text, number or flag of the list at this path."""
    item = items[index]
    name = dotted(path[-1:])
    if _is_in_secret_table(path) or (_names_a_secret(path) and _ends_in_secret_word(name)):
        return hidden(item)
    earlier = list(map(str, items[max(index - 2, 0) : index]))
    if name in _SECRET_TABLES:
        earlier = ["--env"]  # Its items are like NAME=value.
    shown = _masked_argument(str(item), earlier)
    if isinstance(item, str):
        return storable(shown)
    return hidden(item) if shown == MASK else item


def has_secret_value(table: Fields, path: KeyPath) -> bool:
    """Whether a table is like `{name: API_KEY, value: …}`, `env: [{value: …}]` or `auth: {value: …}`."""
    if not isinstance(table.get("value"), str):
        return False
    owner = next((step for step in reversed(path) if isinstance(step, str)), "")
    return owner in _SECRET_TABLES or _is_secret_name(owner) or _is_secret_name(str(table.get("name", "")))


def _is_in_secret_table(path: KeyPath) -> bool:
    if path[-3:-1] == ("shell_environment_policy", "set"):
        return True
    is_an_entry = len(path) > 2 and path[-3] in _TABLES_OF_ENTRIES
    return len(path) > 1 and path[-2] in _SECRET_TABLES and not is_an_entry


def _names_a_secret(path: KeyPath) -> bool:
    holds_variable_names = path[-2:-1] == ("env_http_headers",)
    return not holds_variable_names and _is_secret_name(dotted(path[-1:]))


def _ends_in_secret_word(name: str) -> bool:
    """Whether a name is like `api_key`, `--db-pass` or `clientSecret`."""
    words = _words_of(name)
    return bool(words) and words[0] != "no" and _is_secret_word(words[-1])


def _is_secret_name(name: str) -> bool:
    """Whether a name says that it holds a secret. The telling word may come early, as in `API_KEY_PROD`."""
    words = _words_of(name)
    if not words or words[0] == "no" or words[-1] in _ABOUT_A_SECRET:
        return False
    return any(map(_is_secret_word, words))


def hidden(value: Any) -> Any:
    """Return the mask that stands for a whole value of any type."""
    if value in (None, NON_TEXT_MASK):
        return value
    return _hidden(value) if isinstance(value, str) else NON_TEXT_MASK


def _hidden(value: str) -> str:
    """Return the mask, unless the value is empty or only refers to a variable."""
    if not value or _REFERENCE.fullmatch(value.strip("\"'")):
        return value
    return MASK


def _masked_text(text: str) -> str:
    """Hide the credentials in a URL, a command line, a connection string or JSON."""
    text = clean(text)
    # One after the other, since an option's value may be hidden only in part, and hold another secret.
    text = replaced(text, _after_options(text))
    text = replaced(text, [*_known_by_place(text), *_assigned(text)])
    return safe_text(_LATER_WORD.sub(lambda word: _hidden_if_random(word[0]), text))


def _masked_argument(value: str, earlier: list[str]) -> str:
    """Hide the credentials in one argument of a command. `earlier` are the two before it, or fewer at the start."""
    previous = earlier[-1] if earlier else ""
    if not value.startswith("--"):
        if _continues_a_header(earlier) and not _SCHEME.fullmatch(f"{value} "):
            return _hidden(value)
        value = _after_option(previous, value)
    if _SCHEME.match(value):
        return _hidden(value)
    name, sign, assigned = value.partition("=")
    # After an option such as -c, `NAME=value word` is a command line.
    is_command_line = " " in assigned and not name.startswith("-") and (previous[:1] in "-/" or "=" in assigned)
    is_connection_string = _LATER_PAIR.search(assigned) and name.istitle()
    if not sign or not _LABEL.fullmatch(name + sign) or is_command_line or is_connection_string:
        return _masked_text(_hidden_if_random(value))
    if (_is_secret_name(name) or _VARIABLE.fullmatch(name + sign)) and assigned not in _SWITCHES:
        return name + sign + _hidden(assigned)
    return _masked_text(name + sign + _hidden_if_random(_after_option(name, assigned)))


def _continues_a_header(earlier: list[str]) -> bool:
    """Whether the next argument is the value, as in `--headers X-Api-Key VALUE` or `Authorization: Bearer VALUE`."""
    if len(earlier) < 2:
        return False
    first, second = earlier
    if _HEADER_OPTION.fullmatch(first):
        return bool(_HEADER_NAME.fullmatch(second))
    return bool(_HEADER_NAME.fullmatch(first) and _SCHEME.fullmatch(f"{second} "))


def masked_comment(comment: str, *, is_beside_secret: bool) -> str:
    """Hide all that follows a telling word, since a comment has no syntax that says where a value ends."""
    comment = _TOKEN.sub(lambda token: _hidden_if_random(token[0]), _masked_text(comment))
    starts = [name.end() for name in _NAME_IN_COMMENT.finditer(comment) if _tells_in_comment(name)]
    value = _VALUE_IN_COMMENT.search(comment)
    if value and is_beside_secret:
        starts.append(value.end())
    goes_on_below = comment.endswith((",", ":", "="))
    if not starts or not (comment[min(starts) :].strip() or goes_on_below):
        return comment
    return comment[: min(starts)] + MASK


def _tells_in_comment(name: re.Match[str]) -> bool:
    is_variable = bool(name[2]) and name[1].isupper() and name[1] not in ("TODO", "NOTE", "FIXME")
    is_secret_table = name[1] == "env" or name[1].endswith("headers")
    is_option = name.string[name.start() - 1 : name.end(1)] in _PASSWORD_OPTIONS
    return is_variable or is_secret_table or is_option or _is_secret_name(name[1])


def _words_of(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def _is_secret_word(word: str) -> bool:
    return word in _SECRET_WORDS or bool(_SECRET_ENDING.search(word))


def _hidden_if_random(value: str) -> str:
    if not _TOKEN.fullmatch(value) or value.startswith("--"):
        return value
    if any(not run.isalpha() and not run.isdigit() for run in _RANDOM_RUN.findall(value)):
        return MASK
    return value


def _after_option(option: str, value: str) -> str:
    if not option.startswith("-") or "=" in option or " " in option or value in _SWITCHES:
        return value
    if _is_secret_name(option) and not _GLUED_OPTION.match(option):
        return _hidden(value)
    if option in _PASSWORD_OPTIONS and not _NOT_A_PASSWORD.fullmatch(value):
        return _hidden(value)
    if _HEADER_OPTION.fullmatch(option):
        label = _HEADER_LABEL.match(value)
    elif _LABELLED_OPTION.fullmatch(option):
        label = _LABEL.match(value)  # Docker's `-e API_KEY` passes a variable on, and has no value.
    else:
        return value
    if label:
        return label[0] + _hidden(value[label.end() :])
    return replaced(value, _in_json(value, 0))


def _known_by_place(text: str) -> Iterator[Replacement]:
    if "@" in text or "--header" in text:
        for pattern in _KNOWN_BY_PLACE:
            for match in pattern.finditer(text):
                yield Replacement(*match.span(1), _hidden(match[1]))
    if "://" in text:
        for match in _PATH_TOKEN.finditer(text):
            yield Replacement(*match.span(), MASK)


def _assigned(text: str) -> Iterator[Replacement]:
    done = 0
    for name in _NAME.finditer(text):
        if name.start() < done:
            continue
        pattern = _value_pattern(name)
        is_in_query = pattern is _IN_QUERY
        is_secret = _is_secret_name(name[1]) or (name[1] == "code" if is_in_query else _VARIABLE.fullmatch(name[0]))
        if _JSON_START.match(text, name.end()) and (is_secret or name[1] in _SECRET_TABLES):
            yield from _in_json(text, name.end())
        elif is_secret or is_in_query:
            start, end = _value_at(text, name.end(), pattern)
            value = text[start:end]
            if not is_secret:
                yield Replacement(start, end, _masked_parameter(value))
            elif value.rstrip(",}") not in _SWITCHES:
                yield Replacement(start, end, _hidden(value))
                done = end


def _value_pattern(name: re.Match[str]) -> re.Pattern[str]:
    """Choose what says where the value after a name ends, if it has no quotes."""
    before = name.string[max(name.start() - 2, 0) : name.start()]
    if before.endswith(("?", "&")) and before != "&&":
        return _IN_QUERY
    if name[0].lower().endswith(("authorization: ", "cookie: ")) or name.string.endswith('set "', 0, name.start()):
        return _WITH_SPACES
    is_among_pairs = before == "; " or (not before and ";" in name.string)
    if before.endswith(";") or (is_among_pairs and not name[1].isupper()):  # In upper case it is a shell's variable.
        return _IN_CONNECTION_STRING
    return _BARE


def _masked_parameter(value: str) -> str:
    """Hide a URL's parameter if it looks random, or holds a secret once it is decoded."""
    decoded = unquote(value).replace("%", "")  # Only once, however often it was encoded.
    if "%" in value and _masked_text(decoded) != decoded:
        return MASK
    return _hidden_if_random(value)


def _in_json(text: str, start: int) -> Iterator[Replacement]:
    """Hide every text but the keys in the table or list that starts here, if one does."""
    if not _JSON_START.match(text, start):
        return
    depth = 0
    for part in _JSON_PART.finditer(text, start):
        quote, value, colon = part.groups()
        if not quote:
            depth += 1 if part[0] in "[{" else -1
        elif not colon:
            yield Replacement(*part.span(2), _hidden(value))
        if not depth:
            return


def _after_options(text: str) -> Iterator[Replacement]:
    for pattern in (_OPTION, _GLUED_OPTION):
        for option in pattern.finditer(text):
            is_glued_header = option[0] == "-H"
            start, end = _value_at(text, option.end(), _WITH_SPACES if is_glued_header else _BARE)
            yield Replacement(start, end, _after_option(option[1], text[start:end]))


def _value_at(text: str, start: int, bare: re.Pattern[str]) -> tuple[int, int]:
    """Find where the value that starts here lies, without its quotes."""
    if quoted := _QUOTED.match(text, start):
        return quoted.span(2)
    if scheme := _SCHEME.match(text, start):
        start = scheme.end()
    value = bare.match(text, start)
    return value.span() if value else (start, start)
