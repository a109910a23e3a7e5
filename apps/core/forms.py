from typing import Any

from django import forms
from django.http import QueryDict

from apps.lib.errors import Invalid, Refusal


def show_refusal(form: forms.Form, refusal: Refusal) -> None:
    """Beside its field, or above the form if the form has no such field."""
    if isinstance(refusal, Invalid) and refusal.field in form.fields:
        form.add_error(refusal.field, refusal.message)
    else:
        form.add_error(None, str(refusal))


class EditForm(forms.Form):
    """Edits stored values, and changes only those that the person changed.

    Pass the values as they are stored now as `initial`. Each field also sends back the value that it was opened with,
    so a form that was left open cannot undo what someone else has done since.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for field in self.fields.values():
            field.show_hidden_initial = True

    @property
    def changes(self) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in self.changed_data}

    def clean(self) -> None:
        for name in self.changed_data:
            if name in self.cleaned_data and self._was_changed_elsewhere(self[name]):
                self._show_conflict(self[name])

    def _was_changed_elsewhere(self, bound: forms.BoundField) -> bool:
        """Whether the stored value is neither the one that the form was opened with nor the one that it sends."""
        if bound.html_initial_name not in self.data:
            return False
        opened_with = bound.field.hidden_widget().value_from_datadict(self.data, self.files, bound.html_initial_name)
        return all(bound.field.has_changed(bound.initial, value) for value in (opened_with, bound.data))

    def _show_conflict(self, bound: forms.BoundField) -> None:
        """Say what is stored now, and take that as the starting value, so that saving again goes through."""
        now = bound.field.prepare_value(bound.initial)
        data = QueryDict(mutable=True)
        data.update(self.data)
        data.setlist(bound.html_initial_name, [_as_sent(each) for each in _as_list(now)])
        self.data = data
        shown = ", ".join(_labels(bound, _as_list(now))) or "nothing"
        self.add_error(bound.name, f"Someone has changed this to “{shown}” meanwhile. Save again to replace that.")


def _as_list(value: Any) -> list[Any]:
    if isinstance(value, list | tuple):
        return list(value)
    return [value]


def _as_sent(value: Any) -> str:
    return "" if value is None else str(value)


def _labels(bound: forms.BoundField, values: list[Any]) -> list[str]:
    """The values in the words that the field shows for them."""
    choices = {str(value): str(label) for value, label in getattr(bound.field, "choices", [])}
    return [choices.get(_as_sent(value), _as_sent(value)) for value in values]
