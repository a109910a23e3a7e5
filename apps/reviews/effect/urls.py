from django.urls import path

from apps.reviews.effect import views

urlpatterns = [
    path("configs/<int:entry_id>/effect/", views.effect, name="effect"),
    path("configs/<int:entry_id>/effect/queue/", views.queue, name="queue_effect"),
]
