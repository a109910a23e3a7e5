"""The entry point for WSGI servers other than `tracedesk serve`. It serves and runs jobs, but watches no folder."""

import os
import sys
from pathlib import Path

from django.core.handlers.wsgi import WSGIHandler
from django.core.signals import request_started
from django.core.wsgi import get_wsgi_application
from django.db import connection


def _start() -> WSGIHandler:
    sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
    os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
    handler = get_wsgi_application()

    from apps.core.database import migrate_if_needed
    from apps.core.logs import log_stray_errors
    from apps.jobs.runner import Runner

    log_stray_errors()
    migrate_if_needed()
    connection.close()  # Workers that are forked from here must not share it.

    # Threads do not survive a fork either, so each worker starts its own at its first request.
    def start_jobs(**_: object) -> None:
        if request_started.disconnect(start_jobs):
            Runner().start()

    request_started.connect(start_jobs, weak=False)
    return handler


application = _start()
