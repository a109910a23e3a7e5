from django.urls import path

from apps.upkeep import audit_page

app_name = "upkeep"
urlpatterns = [path("audit/", audit_page.audit, name="audit")]
