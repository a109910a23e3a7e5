"""The rules for what is secret in a config: by a value's key, and inside a URL, a command line or a comment.

A config is short and its owner can open the file, so these rules mask more readily than those for transcripts.
They go by names alone, whichever agent's file holds them.
Raise `secrets.VERSION` when they change, so that stored configs are masked again.
"""

import re
from collections.abc import Iterator
from typing import Any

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
    | {"pass", "pat", "pw", "pwd", "secret", "sig", "signature", "token"}
)
_SECRET_ENDING = re.compile(r"(?:(?<!by)(?<!com)pass|passw(?:or)?ds?|passphrase|token|secret|(?:api|access)key)$")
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

_PASSWORD_OPTIONS = frozenset({"-p", "-P"})
_HEADER_OPTIONS = frozenset({"-H", "--header", "--headers"})
_LABELLED_OPTIONS = _HEADER_OPTIONS | {"-e", "--env", "-u", "--user", "--build-arg"}
_LABEL = re.compile(r"[\w.@-]+(?:=|:(?!//) ?)")
# What else follows -p: ports, a Python version, a path, a scoped package.
_NOT_A_PASSWORD = re.compile(
    r"(?:[\d.]+:){0,2}\d{1,5}(?:/tcp|/udp)?|3\.\d+|(?:~|\.\.?)(?:/\S*)?|/[a-z_./-]+|@[a-z0-9-]+/[a-z0-9.-]+(?:@\S+)?"
)
_GLUED_PASSWORD = re.compile(r"(?<!\S)-p(?!(?:ass|ath|lugin|ort|refix|rint|ro(?:file|ject|tocol|xy)|w\b))(?=\S)")
_NAME = re.compile(r"""(?<![\w.-])([\w.-]++)(?:\\?["'])?\s*[=:](?!//)\s*""")
_OPTION = re.compile(r"""(?<![^\s"'])(--?[A-Za-z][\w-]*+)(?:\s+|["'],\s*)(?!--|-\w\b)""")
_QUOTED = re.compile(r"""(\\?["'])((?:(?!\1)(?:\\.|.))*)""", re.DOTALL)
_BARE = re.compile(r"""(?:[^\s"'&;]|[&;](?![\s&]|$|[\w. -]{1,40}=)|["'](?![\s,;)}\]]|$))+""")
_IN_QUERY = re.compile(r"""[^&#\s"']+""")
_IN_CONNECTION_STRING = re.compile(r"""[^;"'\n]+""")
_IN_ADDRESSES = (
    re.compile(r"://[^/\s:@]*+:(?!\d{1,5}/)(\S{1,400})@"),
    re.compile(r"://(?!git@)([^/\s:@]++)@"),
    re.compile(r"(?<![\w/.-])[\w.-]++:(\S{1,400})@(?:tcp|unix)\("),
)
_PATH_TOKEN = re.compile(r"(?<=[^/]/)(?=[\w=-]*\d)(?=[\w=-]*[A-Za-z])[\w=-]{24,}+(?=[/?#]|$)")
_TOKEN = re.compile(r"(?<![\w+/%-])[\w+%-][\w+/=%-]{15,}+")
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
    if not value or _REFERENCE.fullmatch(value):
        return value
    return MASK


def _masked_text(text: str) -> str:
    """Hide the credentials in a URL, a command line or a connection string."""
    text = clean(text)
    return safe_text(replaced(text, [*_in_addresses(text), *_assigned(text), *_after_options(text)]))


def _masked_argument(value: str, earlier: list[str]) -> str:
    """Hide the credentials in one argument of a command. `earlier` are the two before it, or fewer at the start."""
    if earlier and not value.startswith("--"):
        # As in `--headers X-Api-Key VALUE`. Docker's `-e API_KEY IMAGE` passes a variable on, and has no value.
        is_header = earlier[0] in _HEADER_OPTIONS and _LABEL.fullmatch(f"{earlier[-1]}=")
        if is_header and _is_secret_name(earlier[-1]):
            return _hidden(value)
        value = _after_option(earlier[-1], value)
    name, sign, assigned = value.partition("=")
    is_one_assignment = sign and _LABEL.fullmatch(name + sign) and (name[0] == "-" or " " not in assigned)
    if is_one_assignment and _is_secret_name(name) and assigned not in _SWITCHES:
        return name + sign + _hidden(assigned)
    if is_one_assignment:
        return _masked_text(name + sign + _hidden_if_random(_after_option(name, assigned)))
    if _SCHEME.match(value):
        return _hidden(value)
    return _masked_text(_hidden_if_random(value))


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
    if _is_secret_name(option) and not _GLUED_PASSWORD.match(option):
        return _hidden(value)
    if option in _PASSWORD_OPTIONS and not _NOT_A_PASSWORD.fullmatch(value):
        return _hidden(value)
    label = _LABEL.match(value)
    if label and option in _LABELLED_OPTIONS:
        return label[0] + _hidden(value[label.end() :])
    return value


def _in_addresses(text: str) -> Iterator[Replacement]:
    if "@" in text:
        for pattern in _IN_ADDRESSES:
            for match in pattern.finditer(text):
                yield Replacement(*match.span(1), _hidden(match[1]))
    if "://" in text:
        for match in _PATH_TOKEN.finditer(text):
            yield Replacement(*match.span(), MASK)


def _assigned(text: str) -> Iterator[Replacement]:
    done = 0
    for name in _NAME.finditer(text):
        sign_before = text[max(name.start() - 1, 0) : name.start()]
        is_in_query = sign_before in ("?", "&")
        is_secret = _is_secret_name(name[1]) or (is_in_query and name[1] == "code")
        if name.start() < done or not (is_secret or is_in_query):
            continue
        if not is_secret:
            if token := _TOKEN.match(text, name.end()):
                yield Replacement(*token.span(), _hidden_if_random(token[0]))
            continue
        bare = {"?": _IN_QUERY, "&": _IN_QUERY, ";": _IN_CONNECTION_STRING}.get(sign_before, _BARE)
        start, end = _value_at(text, name.end(), bare)
        value = text[start:end]
        if value.rstrip(",}") not in _SWITCHES and not value.startswith('{"'):
            yield Replacement(start, end, _hidden(value))
            done = end


def _after_options(text: str) -> Iterator[Replacement]:
    for option in _OPTION.finditer(text):
        start, end = _value_at(text, option.end(), _BARE)
        yield Replacement(start, end, _after_option(option[1], text[start:end]))
    for option in _GLUED_PASSWORD.finditer(text):
        start, end = _value_at(text, option.end(), _BARE)
        yield Replacement(start, end, _after_option("-p", text[start:end]))


def _value_at(text: str, start: int, bare: re.Pattern[str]) -> tuple[int, int]:
    """Find where the value that starts here lies, without its quotes."""
    if quoted := _QUOTED.match(text, start):
        return quoted.span(2)
    if scheme := _SCHEME.match(text, start):
        start = scheme.end()
    value = bare.match(text, start)
    return value.span() if value else (start, start)
