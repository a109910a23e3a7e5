from django.apps import AppConfig


class ReviewsConfig(AppConfig):
    name = "apps.reviews"

    def ready(self) -> None:
        from apps.projects.visibility import session_superseded
        from apps.reviews.superseding import pass_on_reviews

        session_superseded.connect(pass_on_reviews)
