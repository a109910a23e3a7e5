from django.urls import path

from apps.checkpoints import views

app_name = "checkpoints"

urlpatterns = [path("sessions/<int:session_id>/checkpoints/", views.lineage, name="lineage")]
