"""A config value as a form control, and back. Validation is not done here but by the save path, for everyone."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import Any

from django import forms
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from apps.configfiles.masks import ANY_MASK, mask_as
from apps.configfiles.references import like, names_in
from apps.configfiles.schema import Key, Type
from apps.lib.secrets import MASK

_CODE = {"class": "mono", "spellcheck": "false", "autocomplete": "off"}
_NAMES_AT_A_GLANCE = 8


class PairsInput(forms.Widget):
    """Rows of a name and a value. Its data is flat: name, value, name, value."""

    use_fieldset = True

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[str]:
        texts = data.getlist(name)
        rows = list(zip(texts[::2], texts[1::2], strict=False))
        former_names = data.getlist(f"{name}.was")
        if len(former_names) == len(rows):
            rows = _following_renames(rows, former_names)
        return [text for row in rows if row[0].strip() or row[1] for text in row]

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
        self.title, self.known = title, known

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        chosen = dict.fromkeys(value or ())
        context = {
            "name": name,
            "title": self.title,
            "chosen": [(each, each if each in self.known else f"{each} (not found)") for each in chosen],
            "others": [(each, each) for each in sorted(set(self.known) - set(chosen))],
            "is_long": len(self.known) > _NAMES_AT_A_GLANCE,
        }
        return render_to_string("configs/_names.html", context)


def field_for(key: Key, value: Any, names: Sequence[str]) -> forms.Field:
    """`names` are what it may refer to."""
    return forms.Field(label=key.label, help_text=key.help, required=False, widget=_widget(key, value, names))


def shown(key: Key, value: Any) -> str | list[str]:
    """What a browser posts for a control that holds this value and is left alone."""
    if key.type == Type.FLAG:
        return "on" if (key.default if value is None else value) else ""
    if key.type == Type.MAP:
        pairs = value.items() if isinstance(value, dict) else ()
        return [_one_line(text) for name, item in pairs for text in (name, _text(item))]
    if key.refers_to:
        return [_text(name) for name in names_in(value)]
    if key.type == Type.LIST and _fits_lines(value):
        return "\n".join(value)
    if key.type == Type.WORDS and _fits_lines(value):
        return ", ".join(value)
    return with_lf(_text(value))


def is_unchanged(key: Key, posted: Any, value: Any) -> bool:
    before = shown(key, value)
    if key.type == Type.FLAG:
        return bool(posted) == bool(before)
    if key.refers_to:
        return set(posted or ()) == set(before)
    return (posted or []) == before if key.type == Type.MAP else with_lf(posted or "") == before


def read(key: Key, posted: Any, old: Any) -> Any:
    """The value to write, in the style of the old one. None removes the key."""
    if key.type == Type.FLAG:
        return bool(posted)
    if key.type == Type.MAP:
        known = old if isinstance(old, dict) else {}
        return {name.strip(): _read_cell(text, known.get(name)) for name, text in _rows(posted)}
    if key.refers_to:
        ticked = posted or []
        names = [name for name in names_in(old) if name in ticked] + [n for n in ticked if n not in names_in(old)]
        return like(old, names)
    text = with_lf(posted or "")
    return text if key.type == Type.MARKDOWN else _read_text(key, text, old)


def with_lf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def row_faults(posted: Any) -> list[str]:
    """Why the rows of a table cannot all be written."""
    names = Counter(name.strip() for name, _ in _rows(posted))
    faults = [f"{name} is listed {count} times. Keep one row." for name, count in names.items() if name and count > 1]
    if "" in names:
        faults.append("A row has a value but no name. Name it, or remove it.")
    return faults


def _rows(flat: Any) -> list[tuple[str, str]]:
    texts = flat or []
    return list(zip(texts[::2], texts[1::2], strict=True))


def _following_renames(rows: list[tuple[str, str]], former_names: list[str]) -> list[tuple[str, str]]:
    """Have the mask of a renamed row say whose secret it is. Rows that only changed places keep theirs by name."""
    masked = [(name.strip(), former) for (name, text), former in zip(rows, former_names, strict=True) if text == MASK]
    if {name for name, _ in masked} == {former for _, former in masked}:
        return rows
    followed = []
    for (name, text), former in zip(rows, former_names, strict=True):
        is_renamed = text == MASK and former and former != name.strip()
        followed.append((name, mask_as(former) if is_renamed else text))
    return followed


def _read_cell(text: str, old: Any) -> Any:
    """A value that was left alone keeps its type and its line breaks."""
    return old if old is not None and text == _one_line(_text(old)) else text


def _read_text(key: Key, text: str, old: Any) -> Any:
    if key.type == Type.LIST:
        is_json = old is not None and not _fits_lines(old) and text.startswith("[")
        return _json_or_text(text) if is_json else [line for line in text.split("\n") if line.strip()]
    if not (text := text.strip()):
        return None
    if key.type == Type.WORDS and isinstance(old, list):
        return names_in(text)
    if key.type in (Type.COUNT, Type.NUMBER) or (key.type == Type.TEXT_OR_TABLE and text.startswith("{")):
        return _json_or_text(text)
    return text


def _widget(key: Key, value: Any, names: Sequence[str]) -> forms.Widget:
    text = shown(key, value)
    if key.type == Type.FLAG:
        return forms.CheckboxInput()
    if key.type == Type.MAP:
        return PairsInput()
    if key.refers_to:
        return NamesInput(key.label, names)
    if key.choices:
        choices = dict.fromkeys(["", *key.choices, str(text)])
        return forms.Select(choices=[(each, each or f"Not set {_default_of(key)}".strip()) for each in choices])
    if key.type == Type.MARKDOWN:
        return forms.Textarea({"rows": 22, "class": "mono"})
    if key.type in (Type.LIST, Type.PARAGRAPH) or "\n" in text:
        rows = min(str(text).count("\n") + 2, 12)
        return forms.Textarea({"rows": rows} | (_CODE if key.type == Type.LIST else {}))
    attrs = {"placeholder": _text(key.default), "autocomplete": "off"} | (_CODE if key.transport else {})
    attrs |= {"inputmode": "decimal"} if key.type in (Type.COUNT, Type.NUMBER) else {}
    return forms.TextInput(attrs | ({"data-secret": ""} if text == MASK else {}))


def _default_of(key: Key) -> str:
    return f"({key.default})" if key.default else ""


def _fits_lines(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(v, str) and v.strip() and v == _one_line(v) for v in value)


def _one_line(text: str) -> str:
    return text.replace("\r", "").replace("\n", "")


def _text(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)


def _json_or_text(text: str) -> Any:
    try:
        return json.loads(text, parse_constant=str)
    except (ValueError, RecursionError):
        return text
