from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from apps.accounts.access import SignedInRequest, require_admin
from apps.agents.scaffold import scaffold_store
from apps.stores.errors import Invalid, Refusal


class ScaffoldForm(forms.Form):
    folder = forms.CharField(initial="~/.crabtalk", help_text="On the machine that runs Tracedesk. New or empty.")
    model = forms.CharField(help_text="For the default agent, crab. It should be one that config.toml offers.")


def scaffold(request: SignedInRequest) -> HttpResponse:
    require_admin(request.user)
    form = ScaffoldForm(request.POST if request.method == "POST" else None, label_suffix="")
    if form.is_valid():
        try:
            agent = scaffold_store(request.user, **form.cleaned_data)
        except Invalid as error:
            form.add_error(error.field if error.field in form.fields else "folder", error.message)
        except Refusal as refusal:
            form.add_error("folder", str(refusal))
        else:
            messages.success(request, "The store is ready. The daemon also needs a config.toml, under Settings.")
            return redirect(agent)
    return render(request, "agents/scaffold.html", {"form": form}, status=422 if form.errors else 200)
