from django.apps import AppConfig


class SessionsConfig(AppConfig):
    name = "apps.sessions"
    label = "agent_sessions"  # Django's sign-in sessions have the default label.
    verbose_name = "Sessions"

    def ready(self) -> None:
        from apps.sessions import filters
        from apps.sessions.list_filters import LIST_FILTERS

        filters.register(*LIST_FILTERS)
