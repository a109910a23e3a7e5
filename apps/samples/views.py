from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods, require_POST
from django_htmx.http import HttpResponseClientRedirect

from apps.accounts.access import SignedInRequest, require_admin
from apps.core.confirming import NotAsShown
from apps.samples.loading import load_samples, plan_removal, remove_samples


@require_POST
def load(request: SignedInRequest) -> HttpResponse:
    load_samples(by=request.user)
    return HttpResponseClientRedirect(reverse("sessions:list")) if request.htmx else redirect("sessions:list")


@require_http_methods(["GET", "POST"])
def remove(request: SignedInRequest) -> HttpResponse:
    require_admin(request.user)
    if request.method == "GET":
        return render(request, "samples/remove.html", {"plan": plan_removal()})
    keep_own = "delete_own" not in request.POST
    try:
        removed = remove_samples(by=request.user, keep_own=keep_own, shown=request.POST.get("shown"))
    except NotAsShown as refusal:
        return render(request, "samples/remove.html", {"plan": plan_removal(), "refusal": refusal}, status=409)
    if removed:
        messages.success(request, str(removed))
    return redirect("sessions:list")
