"""The Checks tab of Settings."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST, require_safe

from apps.accounts.access import SignedInRequest, require_admin
from apps.core.forms import show_refusal
from apps.lib.errors import Conflict, Invalid, NotFound
from apps.outcomes import team_commands
from apps.outcomes.forms import CheckCommandForm
from apps.outcomes.models import CheckCommand


@require_safe
def check_commands(request: SignedInRequest) -> HttpResponse:
    return _page(request, CheckCommandForm())


@require_POST
def add(request: SignedInRequest) -> HttpResponse:
    require_admin(request.user)
    form = CheckCommandForm(request.POST)
    if form.is_valid():
        try:
            named = team_commands.add_check_command(request.user, **form.cleaned_data)
        except (Conflict, Invalid) as refusal:
            show_refusal(form, refusal)
        else:
            messages.success(request, f"{named} is now a check. Stored sessions are being read again.")
            return redirect("outcomes:check_commands")
    return _page(request, form, 422)


@require_POST
def remove(request: SignedInRequest, command_id: int) -> HttpResponse:
    try:
        named = team_commands.remove_check_command(request.user, command_id)
    except NotFound as refusal:
        messages.warning(request, str(refusal))
    else:
        messages.success(request, f"Removed {named}. Stored sessions are being read again.")
    return redirect("outcomes:check_commands")


def _page(request: SignedInRequest, form: CheckCommandForm, status: int = 200) -> HttpResponse:
    commands = CheckCommand.objects.select_related("added_by").order_by("command", "kind")
    return render(request, "outcomes/check_commands.html", {"commands": commands, "form": form}, status=status)
