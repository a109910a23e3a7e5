from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from apps.accounts.access import SignedInRequest
from apps.samples.loading import load_samples, remove_samples


@require_POST
def load(request: SignedInRequest) -> HttpResponse:
    load_samples(by=request.user)
    return redirect("sessions:list")


@require_POST
def remove(request: SignedInRequest) -> HttpResponse:
    if remove_samples(by=request.user):
        messages.success(request, "The sample data was removed.")
    return redirect("sessions:list")
