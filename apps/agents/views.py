from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from apps.accounts.access import SignedInRequest, require_admin
from apps.agents.scaffold import scaffold_store
from apps.configs.listing import scaffolded_format
from apps.writeback.views.answers import form_page, posted

LEAD = (
    "This makes the store's folders and the default agent, and adds it as a writable source. "
    "If others have accounts here, it is private to you until you share it. "
    "A store that already has agents keeps them."
)


class ScaffoldForm(forms.Form):
    folder = forms.CharField(help_text="On the machine that runs Tracedesk. New or empty.")
    model = forms.CharField()


def scaffold(request: SignedInRequest) -> HttpResponse:
    require_admin(request.user)
    store_format, details = scaffolded_format()
    form = ScaffoldForm(posted(request), initial={"folder": details.folder})
    form.fields["model"].help_text = details.model_help

    def act(data: dict[str, Any]) -> HttpResponse:
        agent = scaffold_store(request.user, **data)
        messages.success(request, f"The store is ready. {details.next_step}")
        return redirect(agent)

    heading = f"New {store_format.label} store"
    return form_page(request, form, act, heading=heading, lead=LEAD, verb="Create store", back=reverse("configs:list"))
