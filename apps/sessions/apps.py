from django.apps import AppConfig


class SessionsConfig(AppConfig):
    name = "apps.sessions"
    label = "agent_sessions"  # Django's sign-in sessions have the default label.
    verbose_name = "Sessions"
