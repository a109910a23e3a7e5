from allauth.socialaccount.models import SocialAccount, SocialApp, SocialToken
from django.contrib import admin
from django.urls import include, path, re_path

from apps.stores.registry import FORMATS
from config.api import api, no_such_route

urlpatterns = [
    path("", include("apps.core.urls")),
    path("", include("apps.accounts.urls")),
    path("", include("apps.sessions.urls")),
    path("", include("apps.projects.urls")),
    path("", include("apps.search.urls")),
    path("", include("apps.usage.urls")),
    path("", include("apps.tools.urls")),
    path("", include("apps.checkpoints.urls")),
    path("", include("apps.repositories.urls")),
    path("", include("apps.outcomes.urls")),
    path("", include("apps.configs.urls")),
    path("", include("apps.traces.urls")),
    path("", include("apps.exports.urls")),
    path("", include("apps.source_pages.urls")),
    path("", include("apps.writeback.urls")),
    path("", include("apps.chats.urls")),
    path("", include("apps.agents.urls")),
    path("", include("apps.skills.urls")),
    path("", include("apps.mcp.urls")),
    path("", include("apps.reviews.urls")),
    path("", include("apps.findings.rules.urls")),
    path("", include("apps.findings.urls")),
    path("", include("apps.effect.urls")),
    path("", include("apps.overview.urls")),
    path("", include("apps.sharing.urls")),
    path("", include("apps.push.urls")),
    path("", include("apps.samples.urls")),
    path("", include("apps.upkeep.urls")),
    path("sso/", include("apps.accounts.sso.urls")),
    path("api/v1/", api.urls),
    re_path("^api/", no_such_route),
]

for store_format in FORMATS.values():
    if store_format.writing and store_format.writing.web and store_format.writing.web.urls:
        urlpatterns.append(path("", include(store_format.writing.web.urls)))

# With these tables, an admin could connect their own identity to anyone's account.
admin.site.unregister([SocialAccount, SocialApp, SocialToken])
urlpatterns.append(path("admin/", admin.site.urls))

handler400 = "apps.core.failures.bad_request"
handler500 = "apps.core.failures.server_error"
