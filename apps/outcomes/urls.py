from django.urls import path

from apps.outcomes.views import settings, summary

app_name = "outcomes"
urlpatterns = [
    path("sessions/<int:session_id>/summary/", summary.summary, name="summary"),
    path("sessions/<int:session_id>/summary/changed/", summary.changed, name="changed"),
    path("sessions/<int:session_id>/outcome/", summary.line, name="line"),
    path("settings/checks/", settings.check_commands, name="check_commands"),
    path("settings/checks/add/", settings.add, name="add_check_command"),
    path("settings/checks/<int:command_id>/remove/", settings.remove, name="remove_check_command"),
]
