from django import forms

from apps.findings.rules.changing import MAX_LENGTH


class RiskRuleForm(forms.Form):
    name = forms.CharField(
        max_length=MAX_LENGTH,
        help_text="The title of its finding.",
        widget=forms.TextInput({"placeholder": "Deploying to production", "autocomplete": "off"}),
    )
    command = forms.CharField(
        max_length=MAX_LENGTH,
        help_text="A program, and any arguments that it must have. * matches within a word.",
        widget=forms.TextInput({"placeholder": "./deploy.sh prod*", "autocomplete": "off", "spellcheck": "false"}),
    )
