from django.urls import path

from apps.findings import views

app_name = "findings"
urlpatterns = [
    path("findings/", views.finding_list, name="list"),
    path("findings/<int:finding_id>/", views.finding, name="finding"),
]
