"""Showing a config value in a form control, and reading it back. The save path validates it, for everyone."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import Any

from django import forms
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from apps.configfiles.data import table
from apps.configfiles.masking import ANY_MASK
from apps.configfiles.references import like, names_in
from apps.configfiles.schema import Key, Type
from apps.lib.secrets import MASK

_CODE = {"class": "mono", "spellcheck": "false", "autocomplete": "off"}
_NAMES_AT_A_GLANCE = 8


class PairsInput(forms.Widget):
    """Rows of a name and a value. Its data is flat: name, value, name, value."""

    use_fieldset = True

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[str]:
        rows = _rows(data.getlist(name))
        former_names = data.getlist(f"{name}.was")
        if len(former_names) == len(rows):
            rows = _following_renames(rows, former_names)
        flat = []
        for key, text in rows:
            if key.strip() or text:
                flat += [key, text]
        return flat

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        has_errors = "aria-invalid" in (attrs or {})
        taken = {""}
        rows = []
        for key, text in _rows(value):
            rows.append((key, text, bool(ANY_MASK.fullmatch(text)), has_errors and key.strip() in taken))
            taken.add(key.strip())
        return render_to_string("configs/_pairs.html", {"name": name, "rows": [*rows, ("", "", False, False)]})


class NamesInput(forms.CheckboxSelectMultiple):
    """The chosen names as chips, in the file's order, and the rest in a menu."""

    def __init__(self, title: str, known: Sequence[str]) -> None:
        super().__init__()
        self.title = title
        self.known = known

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        chosen = dict.fromkeys(value or ())
        context = {
            "name": name,
            "title": self.title,
            "known": self.known,
            "chosen": list(chosen),
            "others": sorted(set(self.known) - set(chosen)),
            "is_long": len(self.known) > _NAMES_AT_A_GLANCE,
        }
        return render_to_string("configs/_names.html", context)


def shown(key: Key, value: Any) -> str | list[str]:
    """Return what a browser posts for a control that holds this value and is left alone."""
    if key.type == Type.FLAG:
        is_on = key.default if value is None else value
        return "on" if is_on else ""
    if key.type == Type.MAP:
        flat = []
        for name, item in table(value).items():
            flat += [_one_line(name), _one_line(_text(item))]
        return flat
    if key.refers_to:
        return list(map(_text, names_in(value)))
    if key.type == Type.LIST and _fits_lines(value):
        return "\n".join(value)
    if key.type == Type.WORDS and _fits_lines(value):
        return ", ".join(value)
    return as_typed(_text(value))


def is_unchanged(key: Key, posted: Any, value: Any) -> bool:
    before = shown(key, value)
    if key.type == Type.FLAG:
        return bool(posted) == bool(before)
    if key.refers_to:
        return set(posted or ()) == set(before)
    if key.type == Type.MAP:
        return (posted or []) == before
    return as_typed(posted or "") == before


def read(key: Key, posted: Any, old: Any) -> Any:
    """Return the value to write, in the style of the old one. None removes the key."""
    if key.type == Type.FLAG:
        return bool(posted)
    if key.type == Type.MAP:
        return {name.strip(): _read_cell(text, table(old).get(name)) for name, text in _rows(posted)}
    if key.refers_to:
        ticked = posted or []
        kept = [name for name in names_in(old) if name in ticked]
        added = [name for name in ticked if name not in kept]
        return like(old, kept + added)
    return _read_text(key, as_typed(posted or ""), old)


def as_typed(text: str) -> str:
    """Give a text the line endings that a text area has, whatever a browser posted."""
    return text.replace("\r\n", "\n").replace("\r", "\n")


def row_faults(posted: Any) -> list[str]:
    """Say why the rows of a table cannot all be written."""
    names = Counter(name.strip() for name, _ in _rows(posted))
    faults = [f"{name} is listed {count} times. Keep one row." for name, count in names.items() if name and count > 1]
    if "" in names:
        faults.append("A row has a value but no name. Name it, or remove it.")
    return faults


def _rows(flat: Any) -> list[tuple[str, str]]:
    texts = flat or []
    return list(zip(texts[::2], texts[1::2], strict=False))


def _following_renames(rows: list[tuple[str, str]], former_names: list[str]) -> list[tuple[str, str]]:
    """Have the mask of a renamed row say whose secret it is. Rows that only changed places keep theirs by name."""
    masked = [(name.strip(), former) for (name, text), former in zip(rows, former_names, strict=True) if text == MASK]
    if {name for name, _ in masked} == {former for _, former in masked}:
        return rows
    followed = []
    for (name, text), former in zip(rows, former_names, strict=True):
        if text == MASK and former and former != name.strip():
            text = f"[masked as {former}]"
        followed.append((name, text))
    return followed


def _read_cell(text: str, old: Any) -> Any:
    """Read a table's value. One that was left alone keeps its type and its line breaks."""
    return old if old is not None and text == _one_line(_text(old)) else text


def _read_text(key: Key, text: str, old: Any) -> Any:
    if key.type == Type.MARKDOWN:
        return text
    if key.type == Type.LIST:
        if old is not None and not _fits_lines(old) and text.startswith("["):
            return json_or_text(text)
        return [line for line in text.split("\n") if line.strip()]
    text = text.strip()
    if not text:
        return None
    if key.type == Type.WORDS and isinstance(old, list):
        return names_in(text)
    if key.type in (Type.COUNT, Type.NUMBER) or (key.type == Type.TEXT_OR_TABLE and text.startswith("{")):
        return json_or_text(text)
    return text


def widget_for(key: Key, value: Any, names: list[str]) -> forms.Widget:
    """Choose a key's control. `names` are what it may refer to."""
    text = str(shown(key, value))
    if key.type == Type.FLAG:
        return forms.CheckboxInput()
    if key.type == Type.MAP:
        return PairsInput()
    if key.refers_to:
        return NamesInput(key.label, names)
    if key.choices:
        choices = {choice: choice for choice in ["", *key.choices, text]}
        choices[""] = f"Not set ({key.default})" if key.default else "Not set"
        return forms.Select(choices=list(choices.items()))
    if key.type == Type.MARKDOWN:
        return forms.Textarea({"rows": 22, "class": "mono"})
    attrs: dict[str, Any] = {}
    if key.type == Type.LIST or key.transport:
        attrs |= _CODE
    if key.type in (Type.LIST, Type.PARAGRAPH) or "\n" in text:
        return forms.Textarea(attrs | {"rows": min(text.count("\n") + 2, 12)})
    if key.type in (Type.COUNT, Type.NUMBER):
        attrs["inputmode"] = "decimal"
    if text == MASK:
        attrs["data-secret"] = ""
    return forms.TextInput(attrs | {"placeholder": _text(key.default), "autocomplete": "off"})


def _fits_lines(value: Any) -> bool:
    return isinstance(value, list) and all(map(_is_a_line, value))


def _is_a_line(item: Any) -> bool:
    return isinstance(item, str) and bool(item.strip()) and item == _one_line(item)


def _one_line(text: str) -> str:
    return text.replace("\r", "").replace("\n", "")


def _text(value: Any) -> str:
    if isinstance(value, str | None):
        return value or ""
    return json.dumps(value, ensure_ascii=False)


def json_or_text(text: str) -> Any:
    try:
        return json.loads(text, parse_constant=str)
    except (ValueError, RecursionError):
        return text
