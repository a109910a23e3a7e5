from django.urls import path

from apps.samples import views

app_name = "samples"

urlpatterns = [
    path("samples/load/", views.load, name="load"),
    path("samples/remove/", views.remove, name="remove"),
]
