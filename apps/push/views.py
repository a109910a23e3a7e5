from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.db.models.functions import Lower
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from apps.accounts.access import SignedInRequest, require_reviewer
from apps.push.server.machines import manageable_machines, revoke_machine


@require_safe
@never_cache
def machines(request: SignedInRequest) -> HttpResponse:
    require_reviewer(request.user)
    listed = manageable_machines(request.user).order_by(Lower("owner__username"), "name")
    context = {"machines": listed.filter(owner=request.user), "others": listed.exclude(owner=request.user)}
    return render(request, "push/machines.html", context)


@require_POST
def revoke(request: SignedInRequest, machine_id: int) -> HttpResponse:
    require_reviewer(request.user)
    machine = get_object_or_404(manageable_machines(request.user), pk=machine_id)
    revoke_machine(machine, by=request.user)
    messages.success(request, f"{machine} can no longer push. What it has pushed stays.")
    return redirect("push:machines")


@login_not_required
@require_safe
@never_cache
def link(request: HttpRequest, secret: str) -> HttpResponse:
    """For someone who opens the link in a browser. That does not use it up."""
    return render(request, "push/link.html", {"line": f"tracedesk join {request.build_absolute_uri(request.path)}"})
