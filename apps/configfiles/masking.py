"""Hiding a config's secrets, and putting them back where an edit left the mask alone. A mask belongs to its name."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from apps.configfiles import credentials
from apps.configfiles.credentials import storable
from apps.configfiles.data import NON_TEXT_MASK, Fields, KeyPath, dig, dotted, leaves, same, with_leaves, without
from apps.lib.aligning import Aligner
from apps.lib.errors import Invalid
from apps.lib.secrets import MASK

NEW_MASK = "[masked, new value]"
ANY_MASK = re.compile(r"\[masked(?: as ([^\]\n]+))?\]")

_NEARBY_CHARACTERS = 200
_NAME_BEFORE = re.compile(
    r"""(?<![\w.-])(?:([\w.-]++)\\?["']?\s*[=:]|(--?[\w-]++))[\s,"'\\]*(?:(?:Bearer|Basic|Token) +)?$"""
)
_SEPARATOR = re.compile(r"[\s&;]+")
_NAME = re.compile(r"[\w.-]+")
_LEFT_OVER = (
    f"It is not clear which secret {MASK} stands for here. "
    "Type the value itself, or write [masked as NAME] for the secret that NAME had."
)


@dataclass(frozen=True, slots=True, eq=False)
class Mask:
    path: KeyPath  # Of the value that holds it.
    number: int  # Among the masks of that value.
    field: KeyPath  # The table, list or text within which its name counts.
    name: str  # The key, option or parameter whose value it is; empty if it has none.
    is_named: bool  # A person wrote whose secret it is.
    before: str = ""  # What stands before it on its line.
    after: str = ""
    position: tuple[int, int] = (0, 0)  # The words before it in its field, and all the words there.

    @property
    def place(self) -> tuple[KeyPath, int]:
        return self.path, self.number


def masked(value: Any, path: KeyPath = ()) -> Any:
    """Make a copy that is safe to store and show. A reference such as `${TOKEN}` is no secret and stays."""
    if isinstance(value, dict):
        table = {storable(key): masked(item, (*path, key)) for key, item in value.items()}
        if credentials.has_secret_value(value, path):
            table["value"] = credentials.hidden(value["value"])
        return table
    if not isinstance(value, list):
        return credentials.masked_value(value, path)
    items = []
    for index, item in enumerate(value):
        if isinstance(item, dict | list):
            items.append(masked(item, (*path, index)))
        else:
            items.append(credentials.masked_item(value, index, path))
    return items


def with_new_masks(new: Fields, old: Fields) -> Any:
    """Mask `new`, with a different mask wherever the secret differs from that in `old`."""
    shown = masked(new)
    old_shown = masked(old)
    secrets = _secrets_by_place(new, shown)
    old_secrets = _secrets_by_place(old, old_shown)
    marks: dict[KeyPath, list[Any]] = defaultdict(list)
    for mask, origin in origins(shown, old_shown).items():
        is_replaced = origin and not same(secrets.get(mask.place), old_secrets.get(origin.place))
        marks[mask.path].append(NEW_MASK if is_replaced else MASK)
    return with_leaves(shown, {at: _filled(dig(shown, at), each) for at, each in marks.items() if NEW_MASK in each})


def unmasked(new: Fields, old: Fields) -> Fields:
    """Replace each mask in `new` by the secret that it stands for in `old`."""
    shown = masked(old)
    untouched = {key: old[key] for key in new if key in old and same(new[key], shown.get(key))}
    edited = without(new, *untouched)
    values = _with_secrets(edited, without(shown, *untouched), old)
    for path, text in _texts(edited):
        if NEW_MASK in text:
            raise Invalid(dotted(path), _LEFT_OVER)
        values[path] = _with_unshown_characters(values.get(path, text), dig(old, path))
    result: Fields = with_leaves(new, values) | untouched
    _require_still_masked(edited, masked(result))
    return result


def _texts(value: Any) -> list[tuple[KeyPath, str]]:
    return [(path, leaf) for path, leaf in leaves(value) if isinstance(leaf, str)]


def _secrets_by_place(real: Fields, shown: Fields) -> dict[tuple[KeyPath, int], Any]:
    """Find what the masks of a shown config hide."""
    secrets = {}
    for path, text in _texts(shown):
        if MASK not in text:
            continue
        value = dig(real, path)
        if isinstance(value, str) and text != MASK:
            value = storable(value)  # As the rest of the text is.
        for number, secret in enumerate(_secrets_behind(text, value)):
            secrets[path, number] = secret
    return secrets


def _with_secrets(edited: Fields, shown: Fields, old: Fields) -> dict[KeyPath, Any]:
    """Return the values of `edited` that hold masks, with the secrets in their place."""
    secrets = _secrets_by_place(old, shown)
    fillings: dict[KeyPath, list[Any]] = defaultdict(list)
    for mask, origin in origins(edited, shown).items():
        if not origin or secrets.get(origin.place) is None:
            raise Invalid(dotted(mask.path), _LEFT_OVER)
        fillings[mask.path].append(secrets[origin.place])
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
    for start, first, length in Aligner(list(map(storable, old_lines)), lines).get_matching_blocks():
        lines[first : first + length] = old_lines[start : start + length]
    return "\n".join(lines)


def _require_still_masked(edited: Fields, shown_afterwards: Fields) -> None:
    for path, text in _texts(edited):
        if ANY_MASK.search(text):
            readable = str(dig(shown_afterwards, path)).split(MASK)
            typed = storable(ANY_MASK.sub("\n", text))
            if any(piece not in typed for piece in readable):
                raise Invalid(dotted(path), "This change would uncover a secret. Type the value itself.")


def _masks_in(value: Any) -> list[Mask]:
    texts = _texts(value)
    word_counts: Counter[KeyPath] = Counter()
    for path, text in texts:
        word_counts[_field_of(value, path)] += _count_words(text)
    masks: list[Mask] = []
    words_passed: Counter[KeyPath] = Counter()
    for path, text in texts:
        field = _field_of(value, path)
        whole = ANY_MASK.fullmatch(MASK if text == NON_TEXT_MASK else text)
        key = path[-1]
        if whole and isinstance(key, str):
            given_name = whole[1]
            masks.append(Mask(path, 0, field[:-1], given_name or key, is_named=bool(given_name)))
        else:
            masks += _in_text(value, path, field, words_passed[field], word_counts[field])
        words_passed[field] += _count_words(text)
    return masks


def origins(edited: Any, shown: Any) -> dict[Mask, Mask | None]:
    """Map each mask of `edited` to the mask of `shown` that it stands for, or to None where that cannot be told."""
    found: dict[Mask, Mask | None] = dict.fromkeys(_masks_in(edited))
    unclaimed = dict.fromkeys(_masks_in(shown))

    def pair(evidence: Callable[[Mask], Hashable], *, only_single: bool = False) -> None:
        candidates = _grouped(unclaimed, evidence)
        waiting = [mask for mask, origin in found.items() if origin is None]
        for key, group in _grouped(waiting, evidence).items():
            if len(group) == len(candidates[key]) and (len(group) == 1 or not only_single):
                for mask, origin in zip(group, candidates[key], strict=True):
                    found[mask] = origin
                    del unclaimed[origin]

    # Names can repeat, so what surrounds a mask is asked first.
    pair(lambda mask: (mask.field, mask.name, mask.before, mask.after))
    pair(lambda mask: (mask.field, mask.name, _last_word(mask.before), _rest_of_word(mask.after)))
    pair(lambda mask: (mask.field, mask.name))
    pair(lambda mask: (mask.field, mask.name, mask.position))
    # It was moved to another field under the same name.
    pair(lambda mask: mask.name or mask, only_single=True)
    # It was renamed: one name went, and one came.
    names = _names_by_field(edited)
    for mask in list(unclaimed):
        if mask.name in names[mask.field]:
            del unclaimed[mask]
    pair(lambda mask: mask if mask.is_named else mask.field, only_single=True)
    return found


def keeps_places(edited: Any, shown: Any) -> bool:
    """Whether an edit leaves all the masks, in their order. Their text alone does not show two that trade places."""
    kept = origins(edited, shown).values()
    places = [origin.place for origin in kept if origin]
    return all(kept) and places == [mask.place for mask in _masks_in(shown)]


def could_hide(shown: Any, real: Any) -> bool:
    """Whether `shown` is `real` with masks in it, by whatever rules they were placed."""
    shown_values = dict(leaves(shown))
    real_values = dict(leaves(real))
    if shown_values.keys() != real_values.keys():
        return False
    for path, value in shown_values.items():
        if value != real_values[path] and not _secrets_behind(str(value), real_values[path]):
            return False
    return True


def _secrets_behind(shown: str, real: Any) -> list[Any]:
    """List what each mask of a shown value hides; nothing if `shown` is not `real` with masks in it."""
    if shown in (MASK, NON_TEXT_MASK):
        return [real]
    first, *pieces = shown.split(MASK)
    if not isinstance(real, str) or not pieces or not real.startswith(first) or not real.endswith(pieces[-1]):
        return []
    rest = real[len(first) : len(real) - len(pieces[-1])]
    secrets = []
    for piece in pieces[:-1]:
        end = rest.find(piece, 1)
        if end < 0:
            return []
        secrets.append(rest[:end])
        rest = rest[end + len(piece) :]
    return [*secrets, rest]


def _in_text(value: Any, path: KeyPath, field: KeyPath, words_before: int, word_count: int) -> Iterator[Mask]:
    text = dig(value, path)
    done = 0
    for number, match in enumerate(ANY_MASK.finditer(text)):
        before = text[max(match.start() - _NEARBY_CHARACTERS, 0) : match.start()].rpartition("\n")[2]
        if not match.start():
            before = _option_before(value, path)
        after = text[match.end() : match.end() + _NEARBY_CHARACTERS].partition("\n")[0]
        name = match[1] or _name_ending(before)
        words_before += len(_SEPARATOR.findall(text, done, match.start()))
        done = match.end()
        yield Mask(path, number, field, name, bool(match[1]), before, after, (words_before, word_count))


def _name_ending(text: str) -> str:
    label = _NAME_BEFORE.search(text)
    if not label:
        return ""
    key, option = label.groups()
    return key or option


def _option_before(value: Any, path: KeyPath) -> str:
    index = path[-1]
    if isinstance(index, int) and index > 0:
        previous = dig(value, (*path[:-1], index - 1))
        if isinstance(previous, str) and _NAME.fullmatch(previous):
            return f"{previous} "
    return ""


def _field_of(value: Any, path: KeyPath) -> KeyPath:
    """Return the path without positions, which an edit may change. A table in a list is known by its `name`."""
    steps: list[str] = []
    for depth, step in enumerate(path, start=1):
        if isinstance(step, str):
            steps.append(step)
        elif name := dig(value, (*path[:depth], "name")):
            steps.append(str(name))
    return tuple(steps)


def _names_by_field(value: Any) -> dict[KeyPath, set[str]]:
    names: dict[KeyPath, set[str]] = defaultdict(set)
    for path, leaf in leaves(value):
        field = _field_of(value, path)
        names[field[:-1]].update(map(str, field[-1:]))
        names[field].update(_NAME.findall(str(leaf)))
    return names


def _grouped(masks: Iterable[Mask], evidence: Callable[[Mask], Hashable]) -> dict[Hashable, list[Mask]]:
    groups = defaultdict(list)
    for mask in masks:
        groups[evidence(mask)].append(mask)
    return groups


def _count_words(text: str) -> int:
    return len(_SEPARATOR.findall(text)) + 1


def _last_word(text: str) -> str:
    return text.rstrip().rpartition(" ")[2]


def _rest_of_word(text: str) -> str:
    return text.partition(" ")[0]
