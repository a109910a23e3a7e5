from django.apps import AppConfig


class SearchConfig(AppConfig):
    name = "apps.search"

    def ready(self) -> None:
        from apps.search.query import parse
        from apps.sessions.marking import parse_queries_with

        parse_queries_with(lambda typed: parse(typed).terms)
