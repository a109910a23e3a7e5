from django.apps import AppConfig


class ConfigsConfig(AppConfig):
    name = "apps.configs"

    def ready(self) -> None:
        from apps.configs.links import CONFIG_FILTER, search_configs
        from apps.search import providers
        from apps.sessions import filters

        providers.register("config", search_configs)
        filters.register(CONFIG_FILTER)
