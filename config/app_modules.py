"""An app joins the site by having a `urls` module, and the API by having an `api` module with a `router`."""

from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

from django.conf import settings


def app_modules(name: str) -> list[ModuleType]:
    paths = (f"{app}.{name}" for app in settings.INSTALLED_APPS if app.startswith("apps."))
    return [import_module(path) for path in paths if find_spec(path)]
