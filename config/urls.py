from django.contrib import admin
from django.urls import include, path

from config.api import api
from config.app_modules import app_modules

urlpatterns = [
    *(path("", include(module)) for module in app_modules("urls")),
    path("api/v1/", api.urls),
    path("admin/", admin.site.urls),
]
