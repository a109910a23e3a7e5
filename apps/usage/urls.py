from django.urls import path

from apps.usage.views import files, prices, tools, usage

app_name = "usage"
urlpatterns = [
    path("usage/", usage.usage, name="usage"),
    path("usage/sessions/", usage.sessions, name="sessions"),
    path("usage/prices/", prices.prices, name="prices"),
    path("usage/prices/set/", prices.set_price, name="set_price"),
    path("usage/prices/remove/", prices.remove_price, name="remove_price"),
    path("usage/budget/", prices.set_budget, name="set_budget"),
    path("tools/", tools.tools, name="tools"),
    path("tools/calls/", tools.calls, name="calls"),
    path("files/", files.files, name="files"),
    path("files/edits/", files.file_edits, name="file_edits"),
    path("files/mentions/", files.file_mentions, name="file_mentions"),
]
