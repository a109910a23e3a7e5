from collections.abc import Sequence
from typing import Any

from django import forms

from apps.sources.models import Source, Visibility
from apps.sources.sharing import default_visibility
from apps.stores.registry import FORMATS
from apps.writeback.access import WRITINGS
from apps.writeback.copies import TITLE_HELP


def first_input() -> forms.TextInput:
    return forms.TextInput({"autofocus": True, "autocomplete": "off"})


class StoreChoiceForm(forms.Form):
    """Cleans `source_id` to one of the given sources. A sample store is never preselected."""

    source_id = forms.TypedChoiceField(label="Store")

    def __init__(self, *args: Any, sources: Sequence[Source], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        by_id = {str(source.pk): source for source in sources}
        choices = [(key, store_label(source)) for key, source in by_id.items()]
        real = [key for key, source in by_id.items() if not source.sample]
        if not real:
            choices.insert(0, ("", "Choose a store"))
        if self.initial.get("source_id") not in real:
            self.initial["source_id"] = real[0] if real else ""
        self.fields["source_id"] = forms.TypedChoiceField(label="Store", choices=choices, coerce=by_id.__getitem__)


def store_label(source: Source) -> str:
    if source.sample:
        return f"{source.name} ({source.format.label}, sample data)"
    if source.name == source.format.label:
        return source.name
    return f"{source.name} ({source.format.label})"


class NewStoreForm(forms.Form):
    kind = forms.ChoiceField(choices=[(kind, FORMATS[kind].label) for kind in WRITINGS])
    path = forms.CharField(
        label="Folder",
        help_text="Its full path on this server. It must be empty, or not exist yet.",
        widget=first_input(),
    )
    visibility = forms.ChoiceField(label="Who can read it", choices=Visibility.choices, initial=default_visibility)


class SaveCopyForm(forms.Form):
    native_id = forms.CharField(label="Id of the copy", help_text="The store's own name for it.")
    title = forms.CharField(required=False, help_text=TITLE_HELP)
