from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from apps.accounts.access import SignedInRequest, require_admin
from apps.lib.errors import Conflict, Invalid
from apps.reviews import webhook


@require_http_methods(["GET", "HEAD", "POST"])
def settings(request: SignedInRequest) -> HttpResponse:
    require_admin(request.user)
    if request.method != "POST":
        return _page(request)
    shown = request.POST.get("shown")
    try:
        if "test" in request.POST:
            webhook.send_test(by=request.user, shown=shown)
        elif "weekly_overview" in request.POST:
            webhook.set_weekly_overview(request.POST["weekly_overview"] == "true", by=request.user, shown=shown)
        elif "remove" in request.POST:
            webhook.remove_webhook(by=request.user, shown=shown)
        else:
            webhook.set_webhook(request.POST.get("url", ""), by=request.user, shown=shown)
    except Invalid as invalid:
        return _page(request, invalid.status, error=invalid.message)
    except Conflict as conflict:
        return _page(request, conflict.status, conflict=str(conflict))
    return redirect("reviews:webhook")


def _page(request: SignedInRequest, status: int = 200, **faults: str) -> HttpResponse:
    context = {
        "host": webhook.webhook_host(),
        "shown": webhook.webhook_fingerprint(),
        "paused_until": webhook.paused_until(),
        "weekly_overview": webhook.posts_weekly_overview(),
        "deliveries": webhook.latest_deliveries(),
        **faults,
    }
    return render(request, "reviews/webhook.html", context, status=status)
