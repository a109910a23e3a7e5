"""Telling which mask of an edited config is which mask of the one that was shown. A mask belongs to its name."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from typing import Any

from apps.configfiles.data import NON_TEXT_MASK, KeyPath, dig, leaves
from apps.lib.secrets import MASK

ANY_MASK = re.compile(r"\[masked(?: as ([^\]\n]+))?\]")

_NEARBY_CHARACTERS = 200
_NAME_BEFORE = re.compile(
    r"""(?<![\w.-])(?:([\w.-]++)\\?["']?\s*[=:]|(--?[\w-]++))[\s,"'\\]*(?:(?:Bearer|Basic|Token) +)?$"""
)
_SEPARATOR = re.compile(r"[\s&;]+")
_NAME = re.compile(r"[\w.-]+")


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


def mask_as(name: str) -> str:
    """What a person writes for the secret that another name had."""
    return f"[masked as {name}]"


def masks_in(value: Any) -> list[Mask]:
    texts = [(path, text) for path, text in leaves(value) if isinstance(text, str)]
    word_counts: Counter[KeyPath] = Counter()
    for path, text in texts:
        word_counts[_field_of(value, path)] += _count_words(text)
    masks: list[Mask] = []
    words_passed: Counter[KeyPath] = Counter()
    for path, text in texts:
        field = _field_of(value, path)
        whole = ANY_MASK.fullmatch(MASK if text == NON_TEXT_MASK else text)
        if whole and isinstance(path[-1], str):
            masks.append(Mask(path, 0, field[:-1], whole[1] or path[-1], bool(whole[1])))
        else:
            masks += _in_text(value, path, field, (words_passed[field], word_counts[field]))
        words_passed[field] += _count_words(text)
    return masks


def origins(edited: Any, shown: Any) -> dict[Mask, Mask | None]:
    """For each mask of `edited`, the mask of `shown` that it stands for. None where that cannot be told."""
    found: dict[Mask, Mask | None] = dict.fromkeys(masks_in(edited))
    unclaimed = dict.fromkeys(masks_in(shown))

    def pair(evidence: Callable[[Mask], Hashable], *, only_single: bool = False) -> None:
        candidates = _grouped(list(unclaimed), evidence)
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
    kept = [origin and (origin.path, origin.number) for origin in origins(edited, shown).values()]
    return kept == [(mask.path, mask.number) for mask in masks_in(shown)]


def could_hide(shown: Any, real: Any) -> bool:
    """Whether `shown` is `real` with masks in it, by whatever rules they were placed."""
    shown_values = dict(leaves(shown))
    real_values = dict(leaves(real))
    if shown_values.keys() != real_values.keys():
        return False
    differing = [(value, real_values[path]) for path, value in shown_values.items() if value != real_values[path]]
    return all(isinstance(value, str) and secrets_behind(value, behind) for value, behind in differing)


def secrets_behind(shown: Any, real: Any) -> list[Any] | None:
    """What each mask of a shown value hides. None if `shown` is not `real` with masks in it."""
    if shown in (MASK, NON_TEXT_MASK):
        return [real]
    first, *pieces = shown.split(MASK)
    if not isinstance(real, str) or not pieces or not real.startswith(first) or not real.endswith(pieces[-1]):
        return None
    rest = real[len(first) : len(real) - len(pieces[-1])]
    secrets = []
    for piece in pieces[:-1]:
        end = rest.find(piece, 1)
        if end < 0:
            return None
        secrets.append(rest[:end])
        rest = rest[end + len(piece) :]
    return [*secrets, rest]


def _in_text(value: Any, path: KeyPath, field: KeyPath, position: tuple[int, int]) -> Iterator[Mask]:
    text = dig(value, path)
    words_before, word_count = position
    done = 0
    for number, match in enumerate(ANY_MASK.finditer(text)):
        before = text[max(match.start() - _NEARBY_CHARACTERS, 0) : match.start()].rpartition("\n")[2]
        if not match.start():
            before = _option_before(value, path)
        after = text[match.end() : match.end() + _NEARBY_CHARACTERS].partition("\n")[0]
        label = _NAME_BEFORE.search(before)
        name = match[1] or (label and (label[1] or label[2])) or ""
        words_before += len(_SEPARATOR.findall(text, done, match.start()))
        done = match.end()
        yield Mask(path, number, field, name, bool(match[1]), before, after, (words_before, word_count))


def _option_before(value: Any, path: KeyPath) -> str:
    index = path[-1]
    if isinstance(index, int) and index > 0:
        previous = dig(value, (*path[:-1], index - 1))
        if isinstance(previous, str) and _NAME.fullmatch(previous):
            return f"{previous} "
    return ""


def _field_of(value: Any, path: KeyPath) -> KeyPath:
    """The path without positions, which an edit may change. A table in a list is known by its `name`."""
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


def _grouped(masks: list[Mask], evidence: Callable[[Mask], Hashable]) -> dict[Hashable, list[Mask]]:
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
