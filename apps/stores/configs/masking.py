"""Hiding a config's secrets, and putting them back where an edit left the mask alone."""

import re
from collections import Counter
from typing import Any

from apps.stores.aligning import Aligner
from apps.stores.configs.data import NON_TEXT_MASK, KeyPath, canonical, dig, dotted, leaves, same
from apps.stores.errors import Invalid
from apps.stores.secrets import MASK
from apps.stores.text import clean, safe_text

NEW_MASK = "[masked, new value]"

_SECRET_TABLES = frozenset({"env", "headers", "http_headers"})
_WORDS = r"(?:token|secret|passw(?:or)?d|passphrase|pwd|key|auth|authorization|credentials?|bearer|cookie|pat|dsn)"
_SECRET_NAME = re.compile(rf"(?:(?:^|[-_.])(?i:{_WORDS})|(?i:apikey|password|token|secret)|[a-z]Key)$")
_REFERENCE = re.compile(r"(?:(?:Bearer|Basic|Token) )?(?:\$\{\w+(?::-)?\}|\$[A-Z_][A-Z0-9_]*)")
_USER_INFO = re.compile(r"(?<=://)([^/\s:@]*:)?([^/\s]+)(?=@)")
_QUERY_VALUE = re.compile(r"([?&][\w.-]+=)([^&#\s\"']+)")
_PATH_TOKEN = re.compile(r"(?<=[^/]/)()((?=[\w=-]*\d)(?=[\w=-]*[A-Za-z])[\w=-]{24,})(?=[/?#]|$)")
_ASSIGNMENT = re.compile(r"""(?<![\w.-])([\w.-]+)(["']?\s*[=:]\s*["']?(?:(?:Bearer|Basic) )?)([^\s"';&]+)""")
_OPTION = re.compile(r"(?<!\S)(--?[\w-]+)(\s+)([^\s-]\S*)")
_VALUE_FOLLOWS = frozenset({"-e", "--env", "-H", "--header", "--headers", "-u", "--user"})
_LABELLED = re.compile(r"^([\w.-]+(?:=|: ?))(.+)", re.DOTALL)
_COMMENT_LINE = re.compile(r"^[ \t]*(?:#|//).*", re.MULTILINE)
_VARIABLE = re.compile(r'(\b[A-Z][A-Z0-9_]+"?\s*[=:]\s*")[^"$]+(?=")')
_PROSE_KEYS = frozenset({"prompt", "body", "description"})
_LEFT_OVER = f"{MASK} stands for a secret that is not in this place. Type the value itself."


def masked(value: Any, path: KeyPath = ()) -> Any:
    """Safe to store and show. A reference such as `${TOKEN}` is no secret and stays as written."""
    if isinstance(value, dict):
        return {storable(key): masked(item, (*path, key)) for key, item in value.items()}
    if isinstance(value, list):
        return [_item(value, index, path) for index in range(len(value))]
    keys = path[:-1] if path and isinstance(path[-1], int) else path  # An item is as secret as its list.
    name = str(keys[-1]) if keys else ""
    in_secret_table = _is_in_secret_table(path) or _is_in_secret_table(keys)
    is_secret = in_secret_table or (_SECRET_NAME.search(name) and keys[-2:-1] != ("env_http_headers",))
    if isinstance(value, str):
        return _hidden(value) if is_secret else storable(safe_text(value) if name in _PROSE_KEYS else _within(value))
    is_switch = isinstance(value, bool) and not in_secret_table
    return NON_TEXT_MASK if is_secret and value is not None and not is_switch else value


def masked_comments(text: str) -> str:
    """A file's text with the credentials hidden that someone commented out."""
    return _COMMENT_LINE.sub(lambda line: _VARIABLE.sub(rf"\1{MASK}", _within(line[0])), safe_text(text))


def with_new_masks(shown: Any, new: Any, old: Any) -> Any:
    """`shown`, the masked form of `new`, with a different mask wherever the secret differs from that in `old`."""
    old_shown = masked(old)

    def mark(value: Any, path: KeyPath) -> Any:
        if isinstance(value, dict):
            return {key: mark(item, (*path, key)) for key, item in value.items()}
        if isinstance(value, list):
            return [mark(item, (*path, index)) for index, item in enumerate(value)]
        is_replaced = value == dig(old_shown, path) and not same(dig(new, path), dig(old, path))
        return value.replace(MASK, NEW_MASK) if is_replaced and isinstance(value, str) else value

    return mark(shown, ())


def unmasked(new: Any, old: Any) -> Any:
    """`new` with each mask replaced by the secret that it stands for in `old`."""
    result = _unmask(new, old, masked(old), ())
    again = masked(result)
    for path, value in leaves(new):
        if isinstance(value, str) and str(dig(again, path)).count(MASK) < value.count(MASK):
            raise Invalid(dotted(path), "This change would uncover a secret. Type the value itself.")
    return result


def _is_in_secret_table(path: KeyPath) -> bool:
    return len(path) > 1 and path[-2] in _SECRET_TABLES and path[-3:-2] not in (("agents",), ("mcps",))


def _item(values: list[Any], index: int, path: KeyPath) -> Any:
    value, option = values[index], values[index - 1] if index else None
    if isinstance(value, str) and isinstance(option, str) and option.startswith("-") and not value.startswith("--"):
        if _SECRET_NAME.search(option) and "=" not in option:
            return _hidden(value)
        if option in _VALUE_FOLLOWS and (labelled := _LABELLED.match(value)):
            return labelled[1] + _hidden(labelled[2])
    return masked(value, (*path, index))


def _hidden(value: str) -> str:
    return value if not value or _REFERENCE.fullmatch(value) else MASK


def _within(text: str) -> str:
    """Credentials in a URL or a command line."""
    if "://" in text:
        for pattern in (_USER_INFO, _QUERY_VALUE, _PATH_TOKEN):
            text = pattern.sub(lambda match: (match[1] or "") + _hidden(match[2]), text)
    for pattern in (_ASSIGNMENT, _OPTION):
        text = pattern.sub(lambda m: m[1] + m[2] + _hidden(m[3]) if _SECRET_NAME.search(m[1]) else m[0], text)
    return safe_text(text)


def storable(text: str) -> str:
    return clean(text).encode(errors="replace").decode()


def _unmask(new: Any, old: Any, shown: Any, path: KeyPath) -> Any:
    if same(new, shown):
        return old
    if isinstance(new, dict):
        return {key: _unmask(item, dig(old, (key,)), dig(shown, (key,)), (*path, key)) for key, item in new.items()}
    if isinstance(new, list):
        return _unmask_list(new, old, shown, path) if isinstance(old, list) else _unmask_list(new, [], [], path)
    return _unmask_text(new, old, shown, path) if isinstance(new, str) else new


def _unmask_text(new: str, old: Any, shown: Any, path: KeyPath) -> str:
    if isinstance(old, str) and old != shown and old.count("\n") == shown.count("\n") > 0:
        return "\n".join(_unmask_list(new.split("\n"), old.split("\n"), shown.split("\n"), path))
    if MASK not in new and NEW_MASK not in new:
        return new
    if not isinstance(old, str) or NEW_MASK in new:
        raise Invalid(dotted(path), _LEFT_OVER)
    secrets = re.fullmatch("(.+?)".join(map(re.escape, shown.split(MASK))), old, re.DOTALL)
    if not secrets or len(secrets.groups()) != new.count(MASK):
        raise Invalid(dotted(path), _LEFT_OVER)
    return "".join(part + secret for part, secret in zip(new.split(MASK), [*secrets.groups(), ""], strict=True))


def _unmask_list(new: list[Any], old: list[Any], shown: list[Any], path: KeyPath) -> list[Any]:
    """An item is known by itself and the one before it, so that two bare masks cannot trade secrets."""

    def labels(items: list[Any]) -> list[str]:
        return [canonical(items[max(i - 1, 0) : i + 1] if item == MASK else item) for i, item in enumerate(items)]

    before, after = labels(shown), labels(new)
    counts = Counter(before)
    unique = {label: at for at, label in enumerate(before) if counts[label] == 1}
    origins = {at: unique[label] for at, label in enumerate(after) if label in unique}
    for tag, start, end, first, last in Aligner(before, after, autojunk=False).get_opcodes():
        spare = [at for at in range(start, end) if MASK in before[at] and at not in origins.values()]
        wanting = [at for at in range(first, last) if MASK in after[at] and at not in origins]
        if tag == "equal":
            origins = dict(zip(range(first, last), range(start, end), strict=True)) | origins
        elif len(spare) == len(wanting):
            origins |= dict(zip(wanting, spare, strict=True))
    return [
        _unmask(item, dig(old, (origins.get(at, len(old)),)), dig(shown, (origins.get(at, len(old)),)), (*path, at))
        for at, item in enumerate(new)
    ]
