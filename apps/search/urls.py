from django.urls import path

from apps.search import views

app_name = "search"
urlpatterns = [
    path("search/", views.results, name="results"),
    path("sessions/<int:session_id>/find/", views.find, name="find"),
]
