from django.urls import path

from apps.sync import views

app_name = "sync"

urlpatterns = [
    path("sources/", views.sources, name="sources"),
    path("sources/add/", views.add, name="add"),
    path("sources/progress/", views.progress, name="progress"),
    path("sources/problems/<int:problem_id>/", views.problem, name="problem"),
    path("sources/<int:source_id>/", views.source_settings, name="settings"),
    path("sources/<int:source_id>/problems/", views.problems, name="problems"),
    path("sources/<int:source_id>/sync/", views.sync_now, name="sync_now"),
    path("sources/<int:source_id>/purge/", views.purge_source, name="purge_source"),
    path("sessions/<int:session_id>/purge/", views.purge_session, name="purge_session"),
]
