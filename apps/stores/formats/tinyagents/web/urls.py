from django.urls import path

from apps.stores.formats.tinyagents.web import views

app_name = "tinyagents"

urlpatterns = [
    path("sources/<int:source_id>/threads/", views.thread_list, name="threads"),
    path("sessions/<int:session_id>/thread/copy/", views.copy, name="copy_thread"),
    path("sessions/<int:session_id>/thread/delete/", views.delete, name="delete_thread"),
    path("sessions/<int:session_id>/thread/delete-checkpoints/", views.delete_checkpoints, name="delete_checkpoints"),
    path("sessions/<int:session_id>/thread/prune/", views.prune, name="prune"),
]
