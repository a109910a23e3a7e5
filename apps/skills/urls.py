from apps.configs.pages import pages_of
from apps.stores.configs.schema import Kind

app_name = "skills"
urlpatterns = pages_of(Kind.SKILL, "skills/")
