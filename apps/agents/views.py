from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from apps.accounts.access import SignedInRequest, require_admin
from apps.agents.scaffold import scaffold_store
from apps.writeback.views.answers import form_page, posted

LEAD = (
    "This makes the store's folders and the default agent, and adds it as a writable source. "
    "If others have accounts here, it is private to you until you share it. "
    "A store that already has agents keeps them."
)


class ScaffoldForm(forms.Form):
    folder = forms.CharField(initial="~/.crabtalk", help_text="On the machine that runs Tracedesk. New or empty.")
    model = forms.CharField(help_text="For the default agent, crab. It should be one that config.toml offers.")


def scaffold(request: SignedInRequest) -> HttpResponse:
    require_admin(request.user)

    def act(data: dict[str, Any]) -> HttpResponse:
        agent = scaffold_store(request.user, **data)
        messages.success(request, "The store is ready. The daemon also needs a config.toml, under Settings.")
        return redirect(agent)

    context = {"heading": "New crabtalk store", "lead": LEAD, "verb": "Create store", "back": reverse("configs:list")}
    return form_page(request, ScaffoldForm(posted(request)), act, "writeback/form.html", **context)
