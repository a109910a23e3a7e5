"""The editor's form, built from a dialect's keys. It is always bound, so that any state of it can show errors."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from django import forms
from django.http import QueryDict

from apps.configfiles.data import Fields, KeyPath, Unparsable, dig, table
from apps.configfiles.schema import Dialect, Fault, Key, Kind, Type
from apps.configfiles.syntax import first_comment_line
from apps.configs import controls
from apps.configs.history import syntax_for

NAME = Key(("name",), "Name")
SOURCE, TRANSPORT = "source_text", "transport"
_TRANSPORTS = [("stdio", "Local command"), ("remote", "Remote URL")]
_SOURCE_HELP = "Every key, including those that the form lacks. Only values are saved; the file keeps its own comments."


@dataclass(frozen=True, slots=True)
class Subject:
    """What is being edited."""

    dialect: Dialect
    path: str  # Its ending decides the syntax.
    names: Mapping[Kind, Sequence[str]] = field(default_factory=dict)  # What it may refer to.
    models: Sequence[str] = ()

    @property
    def has_name(self) -> bool:
        return self.dialect.kind not in (Kind.INSTRUCTIONS, Kind.SETTINGS)


@dataclass(frozen=True, slots=True)
class Control:
    field: forms.BoundField
    key: Key
    suggestions: Sequence[str]

    @property
    def width(self) -> str:
        if self.key.refers_to:
            return "names"
        is_long = self.key.type in (Type.PARAGRAPH, Type.LIST, Type.MAP, Type.FLAG)
        if is_long or self.key.name in ("command", "url", "description"):
            return "wide"
        return "half" if self.key.type == Type.WORDS else "short"


class EntryForm(forms.Form):
    def __init__(self, subject: Subject, values: Fields, *, as_source: bool, posted: QueryDict | None = None) -> None:
        """`values` are what the form showed, or shows if nothing was posted yet."""
        self.subject, self.values, self.as_source = subject, values, as_source
        keys = [key for key in subject.dialect.keys(values) if key.in_form]
        keys = [key for key in keys if not as_source or key.type == Type.MARKDOWN]
        self.keys = {f"key.{key.name}": key for key in ([NAME] if subject.has_name else []) + keys}
        self.has_transport = any(key.transport for key in keys)
        super().__init__(posted if posted is not None else self._untouched())
        for name, key in self.keys.items():
            names = subject.names.get(key.refers_to, ()) if key.refers_to else ()
            self.fields[name] = controls.field_for(key, dig(values, key.path), names)
            if self._suggestions(key):
                self.fields[name].widget.attrs["list"] = f"id_{name}_suggestions"
        if as_source:
            widget = forms.Textarea({"rows": 18, "class": "mono", "spellcheck": "false", "wrap": "off"})
            self.fields[SOURCE] = forms.Field(label="Keys", help_text=_SOURCE_HELP, required=False, widget=widget)
        if self.has_transport:
            radios = forms.RadioSelect({"class": "ticks"})
            self.fields[TRANSPORT] = forms.ChoiceField(label="Transport", choices=_TRANSPORTS, widget=radios)
        self.full_clean()

    def edited(self) -> Fields | None:
        """The values with what the person changed, and nothing else. None if the form cannot be read."""
        if not self.is_valid() or (values := self._from_source() if self.as_source else self._transported()) is None:
            return None
        for name, key in self.keys.items():
            posted = self.cleaned_data[name]
            old = dig(self.values, key.path)
            if key.transport not in ("", self.cleaned_data.get(TRANSPORT)) or controls.is_unchanged(key, posted, old):
                continue
            for message in controls.row_faults(posted) if key.type == Type.MAP else ():
                self.add_error(name, message)
            _place(values, key.path, (posted or "").strip() if key is NAME else controls.read(key, posted, old))
        return None if self.errors else values

    def show_faults(self, faults: Iterable[Fault]) -> None:
        """Each beside its field, or above the form if it has none."""
        for fault in faults:
            owners = [name for name, key in self.keys.items() if f"{fault.field}.".startswith(f"{key.name}.")]
            hidden = owners and self.keys[owners[0]].transport not in ("", self.data.get(TRANSPORT))
            owner = owners[0] if owners and not hidden else SOURCE if self.as_source else None
            is_exact = owner in self.keys and self.keys[str(owner)].name == fault.field
            self.add_error(owner, fault.message if is_exact else f"{fault.field}: {fault.message}")

    def controls(self, *, advanced: bool) -> list[Control]:
        return [
            Control(self[name], key, self._suggestions(key))
            for name, key in self.keys.items()
            if self._is_folded(key) == advanced and key.type != Type.MARKDOWN and key is not NAME
        ]

    def _is_folded(self, key: Key) -> bool:
        """The skills and servers that an agent names are always in sight."""
        return key.advanced and not (key.refers_to and dig(self.values, key.path))

    @property
    def main_controls(self) -> list[Control]:
        """Above a prompt, the short ones share the name's row, so that the prompt starts high on the page."""
        main = self.controls(advanced=False)
        return sorted(main, key=lambda each: each.width != "short") if self.subject.dialect.body else main

    @property
    def advanced_controls(self) -> list[Control]:
        return self.controls(advanced=True)

    @property
    def advanced_in_use(self) -> list[str]:
        stored = ((each.key, dig(self.values, each.key.path)) for each in self.advanced_controls)
        return [key.label for key, value in stored if value not in (None, "", [], {}, key.default)]

    @property
    def shows_advanced(self) -> bool:
        return any(
            each.field.errors or not controls.is_unchanged(each.key, each.field.data, dig(self.values, each.key.path))
            for each in self.advanced_controls
        )

    @property
    def name_field(self) -> forms.BoundField | None:
        return self["key.name"] if self.subject.has_name else None

    @property
    def body_field(self) -> forms.BoundField | None:
        return self[f"key.{self.subject.dialect.body}"] if self.subject.dialect.body else None

    @property
    def other_keys(self) -> list[str]:
        known = {key.path[0] for key in self.keys.values()}
        return [] if self.as_source else [key for key in self.values if key not in known]

    def _suggestions(self, key: Key) -> Sequence[str]:
        return key.suggestions or (self.subject.models if key.name == "model" else ())

    def _untouched(self) -> QueryDict:
        data = QueryDict(mutable=True)
        for name, key in self.keys.items():
            value = controls.shown(key, dig(self.values, key.path))
            data.setlist(name, value if isinstance(value, list) else [value])
        data[TRANSPORT] = self._transport()
        data[SOURCE] = self._source_text() if self.as_source else ""
        return data

    def _source_text(self) -> str:
        apart = {key.name for key in self.keys.values()}
        return syntax_for(self.subject.path).render({k: v for k, v in self.values.items() if k not in apart})

    def _from_source(self) -> Fields | None:
        syntax, text = syntax_for(self.subject.path), controls.with_lf(self.cleaned_data[SOURCE] or "")
        try:
            values = syntax.parse(text)
            if line := first_comment_line(syntax, text):
                raise Unparsable("a comment cannot be saved from here. Remove it, and add it in the file itself", line)
        except Unparsable as error:
            self.add_error(SOURCE, str(error))
            return None
        return values | {key.name: self.values[key.name] for key in self.keys.values() if key.name in self.values}

    def _transport(self) -> str:
        if "url" in self.values or "httpUrl" in self.values:
            return "remote"
        # A project's server may only add to the user's, and have neither a command nor a URL.
        in_use = {key.transport for key in self.subject.dialect.keys(self.values) if key.name in self.values}
        return "remote" if "remote" in in_use and "stdio" not in in_use else "stdio"

    def _transported(self) -> Fields:
        """The values, without the keys of a transport that the person switched away from."""
        values = copy.deepcopy(self.values)
        if self.has_transport and (chosen := self.cleaned_data[TRANSPORT]) != self._transport():
            for key in self.subject.dialect.keys(self.values):
                if key.transport not in ("", chosen):
                    _place(values, key.path, None)
            if chosen == "remote":
                values |= {"url": ""} | ({"type": "http"} if "key.type" in self.keys else {})
        return values


def _place(values: Fields, path: KeyPath, value: Any) -> None:
    for step in map(str, path[:-1]):
        values[step] = table(values, step)
        values = values[step]
    if value is None:
        values.pop(str(path[-1]), None)
    else:
        values[str(path[-1])] = value
