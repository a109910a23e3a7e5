from decimal import Decimal
from typing import Any

from django import forms

from apps.usage.repricing import MAX_BUDGET_DOLLARS, MAX_RATE_DOLLARS


class DollarsField(forms.DecimalField):
    """Typed as dollars, and cleaned to microdollars."""

    def __init__(self, label: str, *, most: int = MAX_RATE_DOLLARS, least: str = "0", **options: Any) -> None:
        super().__init__(label=label, min_value=Decimal(least), max_value=most, decimal_places=6, **options)

    def prepare_value(self, value: Any) -> Any:
        return f"{Decimal(value).scaleb(-6).normalize():f}" if isinstance(value, int) else value

    def clean(self, value: Any) -> Any:
        dollars = super().clean(value)
        return None if dollars is None else int(dollars * 1_000_000)


class PriceForm(forms.Form):
    model = forms.CharField(max_length=500, strip=False, help_text="Exactly as the store names it.")
    input = DollarsField("Input")
    output = DollarsField("Output")
    cache_read = DollarsField("Cache read", required=False, help_text="If empty, as input.")
    cache_write = DollarsField("Cache write", required=False, help_text="If empty, as input.")
    cache_write_1h = DollarsField("1-hour write", required=False, help_text="If empty, as cache write.")


class BudgetForm(forms.Form):
    daily = DollarsField(
        "Dollars a day", most=MAX_BUDGET_DOLLARS, least="0.01", required=False, help_text="Leave empty for no budget."
    )
