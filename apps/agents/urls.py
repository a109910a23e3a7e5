from django.urls import path

from apps.agents import views
from apps.configs.pages import pages_of
from apps.stores.configs.schema import Kind

app_name = "agents"
urlpatterns = [*pages_of(Kind.AGENT, "agents/"), path("agents/scaffold/", views.scaffold, name="scaffold")]
