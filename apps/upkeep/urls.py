from django.urls import path

from apps.upkeep import audit_page

app_name = "upkeep"
urlpatterns = [
    path("audit/", audit_page.audit, name="audit"),
    path("admin/accounts/auditentry/", audit_page.from_management_table, name="audit_table"),
]
