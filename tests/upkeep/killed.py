"""`killed.py START LATER COMMAND…` is `tracedesk`, killed LATER SQL statements after the first that holds START."""

import os
import signal
import sys

import django
from django.db import connection

from config.cli import run

os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
django.setup()
start, left = sys.argv[1], int(sys.argv[2])


def count(execute, statement, *rest):
    global start, left
    if start in str(statement):
        start = ""
        if (left := left - 1) < 0:
            os.kill(os.getpid(), signal.SIGKILL)
    return execute(statement, *rest)


with connection.execute_wrapper(count):
    sys.exit(run(sys.argv[3:]))
