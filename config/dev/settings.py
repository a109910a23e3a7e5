"""What differs under `make dev`."""

from typing import Any

from config import settings as deployed
from config.settings import *  # noqa: F403

DEBUG = True  # With it, WhiteNoise also reads static files afresh, and lets no browser keep them.
MIDDLEWARE = ["config.dev.middleware.only_this_machine", *deployed.MIDDLEWARE]
SESSION_COOKIE_NAME = "tracedesk_dev_session"  # Or signing in here would sign you out of `make run`.
STORAGES = deployed.STORAGES | {"staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"}}
LOGGING = deployed.LOGGING | {
    "formatters": {"whole": {"format": "%(asctime)s %(levelname)s %(name)s %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "whole"}},
}

# Django's default loaders keep each template as it was first read.
_django_templates: Any = deployed.TEMPLATES[0]
_django_templates["APP_DIRS"] = False
_django_templates["OPTIONS"]["loaders"] = [
    "django.template.loaders.filesystem.Loader",
    "django.template.loaders.app_directories.Loader",
]
