from django.apps import AppConfig


class ReviewsConfig(AppConfig):
    name = "apps.reviews"

    def ready(self) -> None:
        from apps.reviews.list_column import review_column
        from apps.reviews.list_filters import LIST_FILTERS
        from apps.reviews.search import find_comments
        from apps.search import providers
        from apps.sessions import filters, list_columns

        filters.register(*LIST_FILTERS)
        list_columns.ADDED_COLUMNS.append(review_column)
        providers.register("comment", find_comments)
