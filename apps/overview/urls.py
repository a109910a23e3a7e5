from django.urls import path

from apps.overview import views

app_name = "overview"
urlpatterns = [
    path("overview/", views.overview, name="overview"),
    path("overview/effects/<int:entry_id>/<int:number>/", views.effect, name="effect"),
]
