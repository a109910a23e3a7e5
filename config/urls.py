from allauth.socialaccount.models import SocialAccount, SocialApp, SocialToken
from django.contrib import admin
from django.urls import include, path, re_path

from config.api import api, no_such_route
from config.app_modules import app_modules

urlpatterns = [
    *(path("", include(module)) for module in app_modules("urls")),
    path("sso/", include("apps.accounts.sso.urls")),
    path("api/v1/", api.urls),
    re_path("^api/", no_such_route),
]

# With these tables, an admin could connect their own identity to anyone's account.
admin.site.unregister([SocialAccount, SocialApp, SocialToken])
urlpatterns.append(path("admin/", admin.site.urls))

handler400 = "apps.core.failures.bad_request"
handler500 = "apps.core.failures.server_error"
