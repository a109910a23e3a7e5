from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from apps.accounts.access import SignedInRequest, require_admin
from apps.reviews import webhook
from apps.stores.errors import Invalid


@require_http_methods(["GET", "HEAD", "POST"])
def settings(request: SignedInRequest) -> HttpResponse:
    require_admin(request.user)
    error = ""
    if request.method == "POST":
        try:
            if "test" in request.POST:
                webhook.send_test(by=request.user)
            elif "remove" in request.POST:
                webhook.remove_webhook(by=request.user)
            else:
                webhook.set_webhook(request.POST.get("url", ""), by=request.user)
            return redirect("reviews:webhook")
        except Invalid as invalid:
            error = invalid.message
    context = {"host": webhook.webhook_host(), "deliveries": webhook.latest_deliveries(), "error": error}
    return render(request, "reviews/webhook.html", context, status=422 if error else 200)
