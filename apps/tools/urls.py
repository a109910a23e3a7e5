from django.urls import path

from apps.tools.views import files, tools

app_name = "tools"
urlpatterns = [
    path("tools/", tools.tools, name="tools"),
    path("tools/commands/", tools.commands, name="commands"),
    path("tools/calls/", tools.calls, name="calls"),
    path("files/", files.files, name="files"),
    path("files/edits/", files.file_edits, name="file_edits"),
    path("files/mentions/", files.file_mentions, name="file_mentions"),
]
