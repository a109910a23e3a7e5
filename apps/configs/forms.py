"""The editor's form, built from a dialect's keys. It is always bound, so that any state of it can show errors."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from django import forms
from django.http import QueryDict

from apps.configfiles.data import Fields, KeyPath, Unparsable, dig, table, without
from apps.configfiles.draft import syntax_of_keys
from apps.configfiles.schema import Dialect, Fault, Key, Type
from apps.configs import controls
from apps.configs.models import Entry

NAME = Key(("name",), "Name")
SOURCE = "source_text"
TRANSPORT = "transport"
_TRANSPORTS = [("stdio", "Local command"), ("remote", "Remote URL")]
_SOURCE_HELP = "Every key, including those that the form lacks. Only values are saved; the file keeps its own comments."


@dataclass(frozen=True, slots=True)
class Subject:
    """What is being edited."""

    dialect: Dialect
    path: str  # Its ending decides the syntax.
    peers: list[Entry]  # The entries that it may name, or take models from.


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
        self.subject = subject
        self.values = values
        self.as_source = as_source
        self.keys = {"key.name": NAME} if subject.dialect.kind.has_names else {}
        for key in subject.dialect.keys(values):
            if key.in_form and (not as_source or key.type == Type.MARKDOWN):
                self.keys[f"key.{key.name}"] = key
        self.has_transport = any(key.transport for key in self.keys.values())
        super().__init__(self._untouched() if posted is None else posted)
        for name, key in self.keys.items():
            names = [peer.handle for peer in subject.peers if peer.kind == key.refers_to]
            control = controls.widget_for(key, dig(values, key.path), names)
            self.fields[name] = forms.Field(label=key.label, help_text=key.help, required=False, widget=control)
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
        """Return the values with what the person changed, and nothing else. None if the form cannot be read."""
        if not self.is_valid():
            return None
        values = self._from_source() if self.as_source else self._transported()
        if values is None:
            return None
        for name, key in self.keys.items():
            posted = self.cleaned_data[name]
            old = dig(self.values, key.path)
            if self._is_hidden(key) or controls.is_unchanged(key, posted, old):
                continue
            if key.type == Type.MAP:
                for message in controls.row_faults(posted):
                    self.add_error(name, message)
            value = (posted or "").strip() if key is NAME else controls.read(key, posted, old)
            _place(values, key.path, value)
        return None if self.errors else values

    def show_faults(self, faults: Iterable[Fault]) -> None:
        """Show each fault beside its field, or above the form if it has none."""
        for field, message, _ in faults:
            owner = self._owner_of(field)
            self.add_error(owner, message if owner == f"key.{field}" else f"{field}: {message}")

    def _owner_of(self, field: str) -> str | None:
        for name, key in self.keys.items():
            if f"{field}.".startswith(f"{key.name}.") and not self._is_hidden(key):
                return name
        return SOURCE if self.as_source else None

    def _is_hidden(self, key: Key) -> bool:
        return key.transport not in ("", self.data.get(TRANSPORT))

    def _controls(self, *, folded: bool) -> Iterator[Control]:
        for name, key in self.keys.items():
            # The skills and servers that an agent names are always in sight.
            is_folded = key.advanced and not (key.refers_to and dig(self.values, key.path))
            if is_folded == folded and key.type != Type.MARKDOWN and key is not NAME:
                yield Control(self[name], key, self._suggestions(key))

    @property
    def main_controls(self) -> list[Control]:
        main = list(self._controls(folded=False))
        if self.subject.dialect.body:  # The short ones share the name's row, so that the prompt starts high up.
            main.sort(key=lambda control: control.width != "short")
        return main

    @property
    def advanced_controls(self) -> list[Control]:
        return list(self._controls(folded=True))

    @property
    def advanced_in_use(self) -> list[str]:
        keys = [control.key for control in self.advanced_controls]
        return [key.label for key in keys if dig(self.values, key.path) not in (None, "", [], {}, key.default)]

    @property
    def shows_advanced(self) -> bool:
        return any(
            each.field.errors or not controls.is_unchanged(each.key, each.field.data, dig(self.values, each.key.path))
            for each in self.advanced_controls
        )

    @property
    def name_field(self) -> forms.BoundField | None:
        return self["key.name"] if self.subject.dialect.kind.has_names else None

    @property
    def body_field(self) -> forms.BoundField | None:
        return self[f"key.{self.subject.dialect.body}"] if self.subject.dialect.body else None

    @property
    def other_keys(self) -> list[str]:
        return [] if self.as_source else list(self._without_controls())

    def _without_controls(self) -> Fields:
        return without(self.values, *(key.path[0] for key in self.keys.values()))

    def _suggestions(self, key: Key) -> list[str]:
        suggestions = list(key.suggestions)
        if key.name == "model":
            for peer in self.subject.peers:
                suggestions += peer.dialect.offered_models(peer.fields)
        return suggestions

    def _untouched(self) -> QueryDict:
        data = QueryDict(mutable=True)
        for name, key in self.keys.items():
            value = controls.shown(key, dig(self.values, key.path))
            data.setlist(name, value if isinstance(value, list) else [value])
        data[TRANSPORT] = self._transport()
        if self.as_source:
            data[SOURCE] = syntax_of_keys(self.subject.path).render(self._without_controls())
        return data

    def _from_source(self) -> Fields | None:
        syntax = syntax_of_keys(self.subject.path)
        text = controls.as_typed(self.cleaned_data[SOURCE] or "")
        try:
            values = syntax.parse(text)
            if comment := next(syntax.comments(text), None):
                line = text.count("\n", 0, comment.start) + 1
                raise Unparsable("a comment cannot be saved from here. Remove it, and add it in the file itself", line)
        except Unparsable as error:
            self.add_error(SOURCE, str(error))
            return None
        return values | without(self.values, *self._without_controls())

    def _transport(self) -> str:
        in_use = [key for key in self.subject.dialect.keys(self.values) if key.transport and key.name in self.values]
        remote = [key for key in in_use if key.transport == "remote"]
        # A project's server may only add to the user's, and have neither a command nor a URL.
        if any(key.locates for key in remote) or (remote and remote == in_use):
            return "remote"
        return "stdio"

    def _transported(self) -> Fields:
        """Return the values without the keys of a transport that the person switched away from."""
        values = copy.deepcopy(self.values)
        if not self.has_transport or self.cleaned_data[TRANSPORT] == self._transport():
            return values
        for key in filter(self._is_hidden, self.subject.dialect.keys(self.values)):
            _place(values, key.path, None)
        if self.cleaned_data[TRANSPORT] == "remote":
            values["url"] = ""
            if "key.type" in self.keys:
                values["type"] = "http"
        return values


def _place(values: Fields, path: KeyPath, value: Any) -> None:
    for step in map(str, path[:-1]):
        values[step] = table(values, step)
        values = values[step]
    if value is None:
        values.pop(str(path[-1]), None)
    else:
        values[str(path[-1])] = value
