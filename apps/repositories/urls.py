from django.urls import URLPattern

app_name = "repositories"
urlpatterns: list[URLPattern] = []
