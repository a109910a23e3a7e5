from django.urls import path

from apps.traces import views

app_name = "traces"

urlpatterns = [
    path("sessions/<int:session_id>/trace/", views.trace, name="trace"),
    path("sessions/<int:session_id>/trace/<int:subagent_id>/", views.subagent, name="subagent"),
]
