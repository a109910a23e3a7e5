"""Making and deleting a watch."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from apps.accounts.access import SignedInRequest, require_reviewer
from apps.core.forms import show_refusal
from apps.findings import watching
from apps.findings.listing import visible_finding
from apps.lib.errors import Invalid, NotFound


class WatchForm(forms.Form):
    title = forms.CharField(max_length=watching.MAX_TITLE_LENGTH, help_text="What the team will see in the list.")
    query = forms.CharField(
        label="Search",
        help_text='Anything that Search takes, such as command:"git push" is:denied',
        widget=forms.TextInput({"autocomplete": "off", "autocapitalize": "off", "spellcheck": "false"}),
    )


@require_http_methods(["GET", "HEAD", "POST"])
def new_watch(request: SignedInRequest) -> HttpResponse:
    require_reviewer(request.user)
    form = WatchForm(request.POST if request.method == "POST" else None, initial={"query": request.GET.get("q", "")})
    if form.is_valid():
        try:
            finding = watching.create_watch(by=request.user, **form.cleaned_data)
        except Invalid as refusal:
            show_refusal(form, refusal)
        else:
            return redirect("findings:finding", finding.pk)
    return render(request, "findings/new_watch.html", {"form": form}, status=422 if form.errors else 200)


@require_http_methods(["GET", "HEAD", "POST"])
def delete_watch(request: SignedInRequest, finding_id: int) -> HttpResponse:
    row = visible_finding(request.user, finding_id)
    require_reviewer(request.user)
    if not row.watch:
        raise NotFound("There is no such watch.")
    if request.method != "POST":
        return render(request, "findings/delete_watch.html", {"row": row, "comments": row.finding.comments.count()})
    watching.delete_watch(row.finding, by=request.user)
    messages.success(request, "The watch is deleted.")
    return redirect("findings:list")
