from django.urls import path

from apps.push import views

app_name = "push"
urlpatterns = [
    path("machines/", views.machines, name="machines"),
    path("machines/<int:machine_id>/revoke/", views.revoke, name="revoke"),
    path("machines/join/<str:secret>/", views.link, name="link"),
]
