from django.urls import path

from apps.usage.views import prices, usage

app_name = "usage"
urlpatterns = [
    path("usage/", usage.usage, name="usage"),
    path("usage/sessions/", usage.sessions, name="sessions"),
    path("usage/prices/", prices.prices, name="prices"),
    path("usage/prices/set/", prices.set_price, name="set_price"),
    path("usage/prices/remove/", prices.remove_price, name="remove_price"),
    path("usage/prices/refresh/", prices.refresh_prices, name="refresh_prices"),
    path("usage/budget/", prices.set_budget, name="set_budget"),
]
