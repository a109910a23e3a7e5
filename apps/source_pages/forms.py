from collections.abc import Sequence
from typing import Any

from django import forms
from django.db.models import QuerySet

from apps.accounts.models import User
from apps.accounts.people import real_people
from apps.core.forms import EditForm
from apps.sources.managing import MAX_RETENTION_DAYS, allowed_visibilities, changeable_settings
from apps.sources.models import Source, Visibility
from apps.sources.sharing import NARROWEST_FIRST
from apps.stores.registry import REPOSITORY
from apps.sync.previews import Preview

VISIBILITY_HELP = "Totals only shares figures and no text. Private is for the owner alone, not even admins."


class SharingForm(forms.Form):
    owner = forms.ModelChoiceField(
        User.objects.none(), required=False, empty_label="Nobody", help_text="The person whose sessions these are."
    )
    visibility = forms.ChoiceField(choices=Visibility.choices, help_text=VISIBILITY_HELP)
    writable = forms.BooleanField(
        label="Allow writing", required=False, help_text="Lets admins edit its configs and sessions in the real files."
    )

    def offer_owners(self, present_id: int | None = None) -> None:
        """Fill the menu of owners. The present one is always in it, or saving the form would replace them."""
        people: QuerySet[User] = real_people().filter(is_active=True) | User.objects.filter(pk=present_id or 0)
        field: Any = self.fields["owner"]
        field.queryset = people.order_by("username")


class AddForm(SharingForm):
    def __init__(self, data: Any, previews: Sequence[Preview], user: User) -> None:
        defaults = [preview.default_visibility for preview in previews if preview.default_visibility]
        narrowest = min(defaults, key=NARROWEST_FIRST.index, default=Visibility.PRIVATE)
        super().__init__(data, initial={"owner": user, "visibility": narrowest})
        self.offer_owners()


class SettingsForm(EditForm, SharingForm):
    name = forms.CharField(max_length=200)
    retention_days = forms.IntegerField(
        label="Keep sessions for (days)",
        required=False,
        min_value=1,
        max_value=MAX_RETENTION_DAYS,
        help_text="Sessions idle for longer are purged from Tracedesk, with their comments. Empty keeps them for ever.",
    )

    def __init__(self, data: Any, source: Source, user: User) -> None:
        names = changeable_settings(source, user)
        if source.kind == REPOSITORY:
            names = [name for name in names if name not in ("writable", "retention_days")]
        super().__init__(data, initial={name: getattr(source, name) for name in names})
        self.offer_owners(source.owner_id)
        allowed = allowed_visibilities(source)
        visibility: Any = self.fields["visibility"]
        visibility.choices = [(value, label) for value, label in Visibility.choices if value in allowed]
        self.withdrawn = [field.label for field in self if field.name not in names and field.name in self.data]
        self.fields = {name: self.fields[name] for name in names}

    def clean(self) -> None:
        super().clean()
        if self.withdrawn:
            lost = " or ".join(f"“{label}”" for label in self.withdrawn)
            self.add_error(
                None, f"Nothing was saved. The source has changed meanwhile, so you can no longer set {lost}."
            )
