from django.urls import URLPattern

app_name = "risk_rules"
urlpatterns: list[URLPattern] = []
