"""The admins' list of people."""

from typing import Any
from urllib.parse import urlsplit

from django import forms
from django.contrib import messages
from django.db.models.functions import Lower
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST

from apps.accounts.access import SignedInRequest, require_admin
from apps.accounts.models import Role, User
from apps.accounts.newcomers import open_to_everyone
from apps.accounts.team import change_person, invite, reset_password
from apps.core.address import site_url
from apps.core.forms import EditForm
from apps.lib.errors import Conflict, Invalid


class RoleForm(EditForm):
    role = forms.ChoiceField(choices=Role.choices, required=False)


@require_http_methods(["GET", "HEAD", "POST"])
@never_cache
def people(request: SignedInRequest) -> HttpResponse:
    require_admin(request.user)
    if request.method != "POST":
        return _page(request)
    try:
        person, url = invite(request.POST.get("name", ""), request.POST.get("role", ""), site_url(), by=request.user)
    except Invalid as error:
        return _page(request, status=422, error=error.message)
    return _page(request, link=url, link_for=person)


@require_POST
def change(request: SignedInRequest, person_id: int) -> HttpResponse:
    require_admin(request.user)
    is_active = {"true": True, "false": False}.get(request.POST.get("is_active", ""))
    person = get_object_or_404(User, pk=person_id)
    form = RoleForm(request.POST, initial={"role": person.role})
    if not form.is_valid():
        messages.error(request, f"The role of {person} was not changed. {form.errors['role'][0]}")
        return redirect("accounts:people")
    before = _standing(person)
    try:
        change_person(person, role=form.changes.get("role"), is_active=is_active, by=request.user)
    except Conflict as error:
        messages.error(request, str(error))
    else:
        _tell_standing(request, person, before)
    return redirect("accounts:account" if person == request.user and not person.is_admin else "accounts:people")


@require_POST
@never_cache
def reset(request: SignedInRequest, person_id: int) -> HttpResponse:
    require_admin(request.user)
    person = get_object_or_404(User, pk=person_id)
    if "never_signed_in" in request.POST and person.last_login:
        messages.error(request, f"{person} has signed in meanwhile, so no new link was made.")
        return redirect("accounts:people")
    return _page(request, link=reset_password(person, site_url(), by=request.user), link_for=person)


def _standing(person: User) -> str:
    if not person.is_active:
        return "deactivated"
    return f"{'an' if person.is_admin else 'a'} {person.role}"


def _tell_standing(request: SignedInRequest, person: User, before: str) -> None:
    now = _standing(person)
    if now == before:
        messages.info(request, f"Nothing was changed: {person} is {now}.")
    elif before == "deactivated":
        messages.success(request, f"{person} is now {now}, and can read {open_to_everyone()}.")
    else:
        messages.success(request, f"{person} is now {now}.")


def _page(request: SignedInRequest, status: int = 200, **extra: Any) -> HttpResponse:
    context = {
        "people": User.objects.order_by("-is_active", Lower("username")),
        "roles": Role.choices,
        "open_to_everyone": open_to_everyone(),
    }
    extra["link_is_local"] = urlsplit(site_url()).hostname in ("127.0.0.1", "::1", "localhost")
    return render(request, "accounts/people.html", context | extra, status=status)
