from django import forms

from apps.repositories.adding import MAX_ADDRESS
from apps.sources.models import Visibility


class AddForm(forms.Form):
    address = forms.CharField(
        label="Folder on this server, or URL",
        max_length=MAX_ADDRESS,
        help_text=(
            "A folder is read in place and never changed. A URL is mirrored in the data folder and fetched every five "
            "minutes, with the git credentials of the server’s own account. A password in it is dropped."
        ),
        widget=forms.TextInput(
            {"placeholder": "git@github.com:acme/shop.git", "spellcheck": "false", "autofocus": True}
        ),
    )
    visibility = forms.ChoiceField(
        choices=[(each.value, each.label) for each in (Visibility.TEAM, Visibility.PRIVATE)],
        help_text="Its readers see its commits and diffs, and only the sessions that they can read anyway.",
    )
