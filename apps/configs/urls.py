from django.urls import include, path

from apps.configfiles.schema import Kind
from apps.configs import list_page, views
from apps.configs.pages import pages_of

app_name = "configs"
urlpatterns = [
    path("configs/", list_page.entries, name="list"),
    path("configs/markdown/", views.markdown, name="markdown"),
    path("configs/instructions/", include((pages_of(Kind.INSTRUCTIONS), "instructions"))),
    path("configs/settings/", include((pages_of(Kind.SETTINGS), "settings"))),
]
