from decimal import Decimal
from typing import Any

from django import forms

from apps.core.forms import EditForm
from apps.usage.repricing import MAX_BUDGET_DOLLARS
from apps.usage.tariffs import MAX_RATE_DOLLARS


class DollarsField(forms.DecimalField):
    """Starts with and is typed in dollars, and is cleaned to microdollars."""

    def __init__(self, label: str, *, most: int = MAX_RATE_DOLLARS, least: str = "0", **options: Any) -> None:
        super().__init__(label=label, min_value=Decimal(least), max_value=most, decimal_places=6, **options)

    def prepare_value(self, value: Any) -> Any:
        return f"{value.normalize():f}" if isinstance(value, Decimal) else value

    def clean(self, value: Any) -> Any:
        dollars = super().clean(value)
        return None if dollars is None else int(dollars * 1_000_000)


class ModelNameForm(forms.Form):
    """Names the model whose price is to change. A price is one value, so two people's changes are never merged."""

    model = forms.CharField(max_length=500, strip=False, help_text="As the store names it.")
    tier = forms.CharField(label="Service tier", max_length=32, required=False, help_text="If empty, standard.")
    shown = forms.JSONField(widget=forms.HiddenInput, required=False)  # The page's `repricing.fingerprints()`.

    def clean_shown(self) -> dict[str, str] | None:
        if "shown" not in self.data:
            return None
        shown = self.cleaned_data["shown"]
        return shown if isinstance(shown, dict) else {}


class PriceForm(ModelNameForm):
    input = DollarsField("Input")
    output = DollarsField("Output")
    cache_read = DollarsField("Cache read", required=False, help_text="If empty, as input.")
    cache_write = DollarsField("Cache write", required=False, help_text="If empty, as input.")
    cache_write_1h = DollarsField("1-hour write", required=False, help_text="If empty, as cache write.")


class BudgetForm(EditForm):
    daily = DollarsField(
        "Dollars a day", most=MAX_BUDGET_DOLLARS, least="0.01", required=False, help_text="Leave empty for no budget."
    )
