from apps.configfiles.schema import ConfigKind
from apps.configs.urls import pages_of

app_name = "skills"
urlpatterns = pages_of(ConfigKind.SKILL, "skills/")
