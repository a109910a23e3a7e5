"""The base of every `tracedesk` command."""

from typing import Any

from django.core.management import BaseCommand

from apps.core.database import migrate_if_needed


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
        if self.migrates:
            migrate_if_needed()
        return super().execute(*args, **options)

    def tell(self, message: str) -> None:
        """Progress and warnings, which go to standard error."""
        self.stderr.write(message, style_func=str)
