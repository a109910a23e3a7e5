from django.urls import path

from apps.findings.rules import views

app_name = "risk_rules"
urlpatterns = [
    path("settings/risks/", views.rules, name="rules"),
    path("settings/risks/add/", views.add, name="add"),
    path("settings/risks/<slug:rule_id>/switch/", views.switch, name="switch"),
    path("settings/risks/<slug:rule_id>/remove/", views.remove, name="remove"),
]
