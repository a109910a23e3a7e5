from django.urls import path

from apps.stores.formats.crabtalk.web import views

app_name = "crabtalk"

urlpatterns = [
    path("sessions/<int:session_id>/meta/", views.edit_meta, name="edit_meta"),
    path("sessions/<int:session_id>/delete/", views.delete_session, name="delete_session"),
]
