"""The base of every `tracedesk` command."""

import sys
from typing import Any

from django.core.management.base import BaseCommand, OutputWrapper

from apps.core.database import migrate_if_needed
from apps.core.terminal import harmless


class HarmlessOutput(OutputWrapper):
    def write(self, msg: str = "", *args: Any, **kwargs: Any) -> None:
        super().write(harmless(msg), *args, **kwargs)


class TracedeskCommand(BaseCommand):
    """Has a migrated database before `handle` runs. Raise a `Refusal` to fail with one line."""

    migrates = True
    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        "--force-color",
        "--no-color",
        "--pythonpath",
        "--settings",
        "--traceback",
        "--verbosity",
        "--version",
    }

    def execute(self, *args: Any, **options: Any) -> Any:
        self.stdout = HarmlessOutput(options.pop("stdout", None) or sys.stdout)
        self.stderr = HarmlessOutput(options.pop("stderr", None) or sys.stderr)
        if self.migrates:
            migrate_if_needed()
        return super().execute(*args, **options)

    def tell(self, message: str) -> None:
        """Progress and warnings, which go to standard error."""
        self.stderr.write(message, style_func=str)
