from django.urls import path

from apps.effect import views

app_name = "effect"
urlpatterns = [
    path("configs/<int:entry_id>/effect/", views.effect, name="effect"),
    path("configs/<int:entry_id>/effect/queue/", views.queue, name="queue"),
]
