"""Hiding a config's secrets, and putting them back where an edit left the mask alone."""

from collections import defaultdict
from typing import Any

from apps.configfiles import credentials
from apps.configfiles.data import NON_TEXT_MASK, Fields, KeyPath, dig, dotted, leaves, same, with_leaves
from apps.configfiles.masks import ANY_MASK, Mask, mask_as, origins, secrets_behind
from apps.lib.aligning import Aligner
from apps.lib.errors import Invalid
from apps.lib.secrets import MASK
from apps.lib.text import clean, safe_text

NEW_MASK = "[masked, new value]"

_SECRET_TABLES = frozenset({"env", "environment", "headers", "http_headers", "query_params", "secrets"})
_TABLES_OF_ENTRIES = frozenset({"agents", "mcps", "mcpServers", "mcp_servers"})  # An entry may be named "env".
_PROSE_KEYS = frozenset({"prompt", "body", "description", "developer_instructions"})
_WAYS_TO_SIGN_IN = frozenset({"oauth", "chatgpt", "ema_auth"})
_LEFT_OVER = (
    f"It is not clear which secret {MASK} stands for here. "
    f"Type the value itself, or write {mask_as('NAME')} for the secret that NAME had."
)


def masked(value: Any, path: KeyPath = ()) -> Any:
    """A copy that is safe to store and show. A reference such as `${TOKEN}` is no secret and stays as written."""
    if isinstance(value, dict):
        return _masked_table(value, path)
    if isinstance(value, list):
        return [_masked_item(value, index, path) for index in range(len(value))]
    name = str(path[-1]) if path else ""
    if _is_in_secret_table(path):
        return _hidden(value)
    if not isinstance(value, str):
        is_secret = credentials.ends_in_secret_word(name) and not isinstance(value, bool)
        return _hidden(value) if is_secret else value
    if name in _PROSE_KEYS:
        return storable(safe_text(value))
    if _names_a_secret(path) and value not in _WAYS_TO_SIGN_IN:
        return _hidden(value)
    return storable(credentials.masked_text(value))


def storable(text: str) -> str:
    return clean(text).encode(errors="replace").decode()


def with_new_masks(new: Any, old: Any, path: KeyPath = ()) -> Any:
    """The masked form of `new`, with a different mask wherever the secret differs from that in `old`."""
    shown = masked(new, path)
    old_shown = masked(old, path)
    secrets = _Secrets(new, shown)
    old_secrets = _Secrets(old, old_shown)
    marks: dict[KeyPath, list[Any]] = defaultdict(list)
    for mask, origin in origins(shown, old_shown).items():
        is_replaced = origin and not same(secrets.behind(mask), old_secrets.behind(origin))
        marks[mask.path].append(NEW_MASK if is_replaced else MASK)
    return with_leaves(shown, {at: _filled(dig(shown, at), each) for at, each in marks.items() if NEW_MASK in each})


def unmasked(new: Fields, old: Fields) -> Fields:
    """`new` with each mask replaced by the secret that it stands for in `old`."""
    shown = masked(old)
    untouched = {key: old[key] for key in new if key in old and same(new[key], shown.get(key))}
    edited = {key: value for key, value in new.items() if key not in untouched}
    shown = {key: value for key, value in shown.items() if key not in untouched}
    values = _with_secrets(edited, shown, old)
    for path, text in leaves(edited):
        if isinstance(text, str):
            if NEW_MASK in text:
                raise Invalid(dotted(path), _LEFT_OVER)
            values[path] = _with_unshown_characters(values.get(path, text), dig(old, path))
    result: Fields = with_leaves(new, values) | untouched
    _require_still_masked(edited, masked(result))
    return result


class _Secrets:
    """What the masks of a shown config hide."""

    def __init__(self, real: Any, shown: Any) -> None:
        self._by_path: dict[KeyPath, list[Any] | None] = {}
        for path, text in leaves(shown):
            if isinstance(text, str) and MASK in text:
                value = dig(real, path)
                is_partly_shown = isinstance(value, str) and text != MASK
                self._by_path[path] = secrets_behind(text, storable(value) if is_partly_shown else value)

    def behind(self, mask: Mask) -> Any:
        secrets = self._by_path.get(mask.path) or []
        return secrets[mask.number] if mask.number < len(secrets) else None


def _with_secrets(edited: Fields, shown: Fields, old: Fields) -> dict[KeyPath, Any]:
    """The values of `edited` that hold masks, with the secrets in their place."""
    secrets = _Secrets(old, shown)
    fillings: dict[KeyPath, list[Any]] = defaultdict(list)
    for mask, origin in origins(edited, shown).items():
        secret = secrets.behind(origin) if origin else None
        if secret is None:
            raise Invalid(dotted(mask.path), _LEFT_OVER)
        fillings[mask.path].append(secret)
    return {path: _filled(dig(edited, path), each) for path, each in fillings.items()}


def _filled(text: str, fillings: list[Any]) -> Any:
    if text == NON_TEXT_MASK or ANY_MASK.fullmatch(text):
        return fillings[0]
    remaining = iter(fillings)
    return ANY_MASK.sub(lambda _: str(next(remaining)), text)


def _with_unshown_characters(new: Any, old: Any) -> Any:
    """Give the lines that were left alone the characters that no page shows, such as terminal escapes."""
    if not isinstance(new, str) or not isinstance(old, str) or storable(old) == old:
        return new
    old_lines = old.split("\n")
    lines = new.split("\n")
    for start, first, length in Aligner([storable(line) for line in old_lines], lines).get_matching_blocks():
        lines[first : first + length] = old_lines[start : start + length]
    return "\n".join(lines)


def _require_still_masked(edited: Fields, shown_afterwards: Fields) -> None:
    for path, text in leaves(edited):
        if isinstance(text, str) and ANY_MASK.search(text):
            readable = str(dig(shown_afterwards, path)).split(MASK)
            typed = storable(ANY_MASK.sub("\n", text))
            if any(piece not in typed for piece in readable):
                raise Invalid(dotted(path), "This change would uncover a secret. Type the value itself.")


def _masked_table(table: Fields, path: KeyPath) -> Fields:
    shown = {storable(key): masked(item, (*path, key)) for key, item in table.items()}
    # As in `{name: API_KEY, value: …}`, `env: [{name: …, value: …}]` and `auth: {scheme: …, value: …}`.
    owner = next((step for step in reversed(path) if isinstance(step, str)), "")
    labels = [owner, str(table.get("name", ""))]
    is_secret = owner in _SECRET_TABLES or any(credentials.is_secret_name(label) for label in labels)
    if is_secret and isinstance(table.get("value"), str):
        shown["value"] = _hidden(table["value"])
    return shown


def _masked_item(items: list[Any], index: int, path: KeyPath) -> Any:
    item = items[index]
    if isinstance(item, dict | list):
        return masked(item, (*path, index))
    name = str(path[-1]) if path else ""
    if _is_in_secret_table(path) or (_names_a_secret(path) and credentials.ends_in_secret_word(name)):
        return _hidden(item)
    earlier = [str(each) for each in items[max(index - 2, 0) : index]]
    if name in _SECRET_TABLES:
        earlier = ["--env"]  # Its items are like NAME=value.
    if isinstance(item, str):
        return storable(credentials.masked_argument(item, earlier))
    return _hidden(item) if credentials.masked_argument(str(item), earlier) == MASK else item


def _is_in_secret_table(path: KeyPath) -> bool:
    if path[-3:-1] == ("shell_environment_policy", "set"):
        return True
    is_an_entry = len(path) > 2 and path[-3] in _TABLES_OF_ENTRIES
    return len(path) > 1 and path[-2] in _SECRET_TABLES and not is_an_entry


def _names_a_secret(path: KeyPath) -> bool:
    if not path or path[-2:-1] == ("env_http_headers",):  # Its values are the names of variables.
        return False
    return credentials.is_secret_name(str(path[-1]))


def _hidden(value: Any) -> Any:
    if value is None or value == NON_TEXT_MASK:
        return value
    return credentials.hidden(value) if isinstance(value, str) else NON_TEXT_MASK
