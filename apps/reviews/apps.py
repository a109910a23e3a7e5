from django.apps import AppConfig
from django.core.handlers.wsgi import WSGIHandler
from django.core.signals import request_started


class ReviewsConfig(AppConfig):
    name = "apps.reviews"

    def ready(self) -> None:
        from apps.reviews import webhook_sender
        from apps.reviews.list_column import review_column
        from apps.reviews.list_filters import LIST_FILTERS
        from apps.reviews.search import find_comments
        from apps.search import providers
        from apps.sessions import filters, list_columns

        filters.register(*LIST_FILTERS)
        list_columns.ADDED_COLUMNS.append(review_column)
        providers.register("comment", find_comments)
        request_started.connect(webhook_sender.resume, sender=WSGIHandler)
