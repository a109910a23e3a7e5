from django.urls import path

from apps.sharing import views

app_name = "sharing"
urlpatterns = [
    path("sharing/", views.page, name="page"),
    path("sharing/project/", views.project, name="project"),
    path("sharing/sources/<int:source_id>/", views.rest, name="rest"),
    path("sessions/<int:session_id>/withhold/", views.withhold, name="withhold"),
]
