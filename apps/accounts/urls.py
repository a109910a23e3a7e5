from allauth.account import views as allauth
from django.http import Http404, HttpRequest, HttpResponse
from django.urls import include, path
from django.views.generic import RedirectView

from apps.accounts.views import account, people, sign_in, tokens


def no_such_page(request: HttpRequest, rest: str) -> HttpResponse:
    raise Http404


accounts = [
    path("sign-in/<str:secret>/", sign_in.link, name="link"),
    path("join/<str:secret>/", sign_in.join, name="join"),
    path("settings/", RedirectView.as_view(pattern_name="accounts:account"), name="settings"),
    path("account/", account.account, name="account"),
    path("account/password/", account.password, name="password"),
    path("account/tokens/", tokens.tokens, name="tokens"),
    path("account/tokens/<int:token_id>/revoke/", tokens.revoke_own, name="revoke_token"),
    path("people/", people.people, name="people"),
    path("people/<int:person_id>/", people.change, name="change_person"),
    path("people/<int:person_id>/reset/", people.reset, name="reset_password"),
    path("people/tokens/<int:token_id>/revoke/", tokens.revoke_any, name="revoke_any_token"),
    # These hide three views of the Django admin. Its "view on site" would tell which private sessions exist.
    path("admin/login/", sign_in.admin_sign_in, name="admin_sign_in"),
    path("admin/password_change/", RedirectView.as_view(pattern_name="accounts:account"), name="admin_password"),
    path("admin/r/<path:rest>", no_such_page, name="admin_view_on_site"),
]

urlpatterns = [
    path("sign-in/", allauth.login, name="account_login"),
    path("sign-out/", allauth.logout, name="account_logout"),
    path("", include((accounts, "accounts"))),
]
