"""`tracedesk`, with a watcher and a job runner that try again after half a second and not after several."""

import os
import sys

import django

from config.cli import run

os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
django.setup()

from apps.jobs import runner  # noqa: E402
from apps.sync import watcher  # noqa: E402

runner.RETRY_S = watcher.RETRY_S = watcher.SOURCES_CHECK_S = 0.5
sys.exit(run(sys.argv[1:]))
