from django.urls import include, path

from apps.sessions.views import changes, listing, live, moving, raw, steps, transcript

app_name = "sessions"

session_patterns = [
    path("", transcript.transcript, name="transcript"),
    path("window/", transcript.window, name="window"),
    path("outline/", transcript.outline, name="outline"),
    path("live/", live.steps, name="live"),
    path("changed/", live.changed, name="changed"),
    path("jump/", moving.jump, name="jump"),
    path("shape/<int:column>/", moving.shape_column, name="shape_column"),
    path("previous/", moving.neighbour, {"offset": -1}, name="previous"),
    path("next/", moving.neighbour, {"offset": 1}, name="next"),
    path("step/", steps.step, name="step"),
    path("step/body/", steps.body, name="step_body"),
    path("step/output/", steps.output, name="step_output"),
    path("step/download/", steps.download, name="step_download"),
    path("step/image/", steps.image, name="step_image"),
    path("changes/", changes.changes, name="changes"),
    path("raw/", raw.raw, name="raw"),
]

urlpatterns = [
    path("", listing.sessions, name="list"),
    path("sessions.csv", listing.sessions_csv, name="csv"),
    path("sessions/menus/", listing.menus, name="menus"),
    path("sessions/arrivals/", listing.arrivals, name="arrivals"),
    path("sessions/<int:session_id>/", include(session_patterns)),
]
