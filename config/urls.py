from django.contrib import admin
from django.urls import include, path, re_path

from config.api import api, no_such_route
from config.app_modules import app_modules

urlpatterns = [
    *(path("", include(module)) for module in app_modules("urls")),
    path("api/v1/", api.urls),
    re_path("^api/", no_such_route),
    path("admin/", admin.site.urls),
]
