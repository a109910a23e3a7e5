from django.urls import path

from apps.exports import views

app_name = "exports"

urlpatterns = [
    path("sessions/export/", views.ticked_sessions, name="ticked_sessions"),
    path("search/export/", views.search_csv, name="search_csv"),
]
