"""Runs a command, and turns every expected failure into one line and an exit status."""

import gc
import os
import signal
import sys
from importlib import metadata

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line, get_commands, load_command_class
from django.db import Error as DatabaseError

from apps.core.terminal import harmless
from apps.lib.errors import Refusal


def run(arguments: list[str], settings: str = "config.settings") -> int:
    os.environ["DJANGO_SETTINGS_MODULE"] = settings
    gc.set_threshold(50_000)  # An import makes millions of objects and hardly a cycle.
    # Unwinding rolls the open transaction back, ends import workers and removes half-written files.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        if arguments in (["--version"], ["version"]):
            print(f"tracedesk {metadata.version('tracedesk')}")
        elif arguments in ([], ["help"], ["-h"], ["--help"]):
            print(_overview())
        else:
            _load_apps()
            execute_from_command_line(["tracedesk", *arguments])
    except Refusal as error:
        return _fail(error.with_field)
    except ImproperlyConfigured as error:
        return _fail(str(error))
    except DatabaseError as error:
        # PostgreSQL's further lines quote the statement or the row.
        reason = str(error).partition("\n")[0]
        return _fail(f"The database cannot be used: {reason}")
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # Its reader, such as `head`, has had enough. Python would flush the output again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    return 0


def _load_apps() -> None:
    """Set Django up. Its modules stay for good, so the collector is kept from walking them, now, later and at exit."""
    gc.disable()
    django.setup()
    gc.freeze()
    gc.enable()


def _fail(message: str) -> int:
    one_line = " ".join(message.split())
    print(f"tracedesk: {harmless(one_line)}", file=sys.stderr)
    return 1


def _overview() -> str:
    django.setup()
    ours = sorted((name, app) for name, app in get_commands().items() if app.startswith("apps."))
    lines = [f"  {name:<9}{load_command_class(app, name).help}" for name, app in ours]
    return "\n".join(["usage: tracedesk COMMAND [options]", "", *lines, "", "`tracedesk COMMAND --help` says more."])
