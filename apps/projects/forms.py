"""The forms of the Projects page. They take any name: whether there is such a project is decided under the lock."""

from collections.abc import Sequence

from django import forms
from django.http import QueryDict

from apps.projects.changing import MAX_NAME_LENGTH


class ProjectForm(forms.Form):
    project = forms.CharField(label="Project", strip=False, widget=forms.Select)

    def offer(self, names: Sequence[str]) -> None:
        """Fill the menus."""
        for field in self.fields.values():
            if isinstance(field.widget, forms.Select):
                field.widget.choices = [("", "Choose…"), *((name, name) for name in names)]


class MergeForm(ProjectForm):
    into = forms.CharField(label="Merge into", strip=False, widget=forms.Select)

    def __init__(self, data: QueryDict | None = None) -> None:
        super().__init__(data, auto_id="merge_%s")


class RenameForm(ProjectForm):
    name = forms.CharField(label="New name", max_length=MAX_NAME_LENGTH)

    def __init__(self, data: QueryDict | None = None) -> None:
        super().__init__(data, auto_id="rename_%s")
