from django.urls import path

from apps.source_pages.views import adding, problems, purging, settings, sources

app_name = "sources"

urlpatterns = [
    path("sources/", sources.sources, name="sources"),
    path("sources/add/", adding.add, name="add"),
    path("sources/progress/", sources.progress, name="progress"),
    path("sources/problems/<int:problem_id>/", problems.problem, name="problem"),
    path("sources/<int:source_id>/", settings.source_settings, name="settings"),
    path("sources/<int:source_id>/problems/", problems.problems, name="problems"),
    path("sources/<int:source_id>/sync/", sources.sync_now, name="sync_now"),
    path("sources/<int:source_id>/purge/", purging.purge_source, name="purge_source"),
    path("sessions/<int:session_id>/purge/", purging.purge_session, name="purge_session"),
]
