from django import forms

from apps.outcomes.team_commands import MAX_COMMAND_LENGTH
from apps.outcomes.wording import KIND_WORDS


class CheckCommandForm(forms.Form):
    command = forms.CharField(
        max_length=MAX_COMMAND_LENGTH,
        help_text="How it starts. * matches within a word.",
        widget=forms.TextInput({"placeholder": "./ci.sh fast", "autocomplete": "off", "spellcheck": "false"}),
    )
    kind = forms.ChoiceField(choices=[(str(kind), words.capitalize()) for kind, words in KIND_WORDS.items()])
