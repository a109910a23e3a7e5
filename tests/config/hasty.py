"""`tracedesk`, with a watcher that tries again after half a second and not after several."""

import os
import sys

import django

from config.cli import run

os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
django.setup()

from apps.sync import watcher  # noqa: E402

watcher.RETRY_S = watcher.SOURCES_CHECK_S = 0.5
sys.exit(run(sys.argv[1:]))
