from django.urls import path

from apps.projects import views

app_name = "projects"
urlpatterns = [
    path("projects/", views.projects, name="projects"),
    path("projects/merge/", views.merge, name="merge"),
    path("projects/rename/", views.rename, name="rename"),
    path("projects/changes/<int:change_id>/undo/", views.undo, name="undo"),
]
