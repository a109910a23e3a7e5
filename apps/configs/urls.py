from django.urls import URLPattern, include, path

from apps.configfiles.schema import ConfigKind
from apps.configs import list_page, views


def pages_of(kind: ConfigKind, prefix: str = "") -> list[URLPattern]:
    """List the pages that every kind of entry has."""
    given = {"kind": kind}
    return [
        path(prefix, list_page.entries, given, name="list"),
        path(f"{prefix}new/", views.new, given, name="new"),
        path(f"{prefix}<int:entry_id>/", views.edit, given, name="entry"),
        path(f"{prefix}<int:entry_id>/delete/", views.delete, given, name="delete"),
        path(f"{prefix}<int:entry_id>/history/", views.history, given, name="history"),
        path(f"{prefix}<int:entry_id>/sessions/", views.sessions, given, name="sessions"),
    ]


app_name = "configs"
urlpatterns = [
    path("configs/", list_page.entries, name="list"),
    path("configs/markdown/", views.markdown, name="markdown"),
    path("configs/instructions/", include((pages_of(ConfigKind.INSTRUCTIONS), "instructions"))),
    path("configs/settings/", include((pages_of(ConfigKind.SETTINGS), "settings"))),
]
