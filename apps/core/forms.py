from django import forms

from apps.stores.errors import Invalid, Refusal


def show_refusal(form: forms.Form, refusal: Refusal) -> None:
    """Beside its field, or above the form if the form has no such field."""
    if isinstance(refusal, Invalid) and refusal.field in form.fields:
        form.add_error(refusal.field, refusal.message)
    else:
        form.add_error(None, str(refusal))
