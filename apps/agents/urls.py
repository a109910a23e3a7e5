from django.urls import path

from apps.agents import views
from apps.configfiles.schema import ConfigKind
from apps.configs.urls import pages_of

app_name = "agents"
urlpatterns = [*pages_of(ConfigKind.AGENT, "agents/"), path("agents/scaffold/", views.scaffold, name="scaffold")]
