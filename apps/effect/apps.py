from django.apps import AppConfig


class EffectConfig(AppConfig):
    name = "apps.effect"

    def ready(self) -> None:
        from apps.effect.measures import MEASURED_FILTER
        from apps.effect.sides import REVISION_FILTER
        from apps.sessions import filters

        filters.register(REVISION_FILTER, MEASURED_FILTER)
