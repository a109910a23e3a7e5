from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from apps.accounts.credentials import use_sign_in_link


@login_not_required
@never_cache
@require_GET
def link(request: HttpRequest, secret: str) -> HttpResponse:
    if user := use_sign_in_link(secret):
        login(request, user)
    if request.user.is_authenticated:
        return redirect("/")
    return render(request, "accounts/link_used.html", status=403)
