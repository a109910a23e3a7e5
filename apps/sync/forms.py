from typing import Any

from django import forms

from apps.accounts.models import User
from apps.core.forms import EditForm
from apps.sources.managing import changeable_settings
from apps.sources.models import Source, Visibility

VISIBILITY_HELP = "Totals only shares figures and no text. Private is for the owner alone, not even admins."


class SharingForm(forms.Form):
    owner = forms.ModelChoiceField(
        User.objects.filter(is_active=True).order_by("username"),
        required=False,
        empty_label="Nobody",
        help_text="The person whose sessions these are.",
    )
    visibility = forms.ChoiceField(choices=Visibility.choices, help_text=VISIBILITY_HELP)
    writable = forms.BooleanField(
        label="Allow writing", required=False, help_text="Lets admins edit its configs and sessions in the real files."
    )


class SettingsForm(EditForm, SharingForm):
    name = forms.CharField(max_length=200)
    retention_days = forms.IntegerField(
        label="Keep sessions for (days)",
        required=False,
        min_value=1,
        help_text="Sessions idle for longer are purged from Tracedesk, with their comments. Empty keeps them for ever.",
    )

    def __init__(self, data: Any, source: Source, user: User) -> None:
        names = changeable_settings(source, user)
        super().__init__(data, initial={name: getattr(source, name) for name in names})
        self.fields = {name: self.fields[name] for name in names}
