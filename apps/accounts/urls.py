from allauth.account import views as allauth
from django.urls import include, path

from apps.accounts import views

accounts = [path("sign-in/<str:secret>/", views.link, name="link")]

urlpatterns = [
    path("sign-in/", allauth.login, name="account_login"),
    path("sign-out/", allauth.logout, name="account_logout"),
    path("", include((accounts, "accounts"))),
]
