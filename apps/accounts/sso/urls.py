from django.urls import path

from apps.accounts.sso import views

app_name = "sso"
urlpatterns = [
    path("", views.page, name="page"),
    path("start/", views.start, name="start"),
    path("callback/", views.callback, name="callback"),
    path("connect/", views.connect, name="connect"),
    path("disconnect/", views.disconnect, name="disconnect"),
    path("invite/", views.invite, name="invite"),
]
