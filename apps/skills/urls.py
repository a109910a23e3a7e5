from apps.configfiles.schema import Kind
from apps.configs.urls import pages_of

app_name = "skills"
urlpatterns = pages_of(Kind.SKILL, "skills/")
