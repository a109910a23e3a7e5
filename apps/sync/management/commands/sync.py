from typing import Any

from apps.core.commands import TracedeskCommand
from apps.jobs.runner import run_due_jobs
from apps.sync.run import sources_to_sync
from apps.sync.terminal import sync_and_report


class Command(TracedeskCommand):
    help = "Sync every source once."

    def handle(self, *args: Any, **options: Any) -> None:
        sources = sources_to_sync()
        if not sources:
            self.tell("There is no source yet. Add one with `tracedesk import FOLDER`.")
        sync_and_report(self, sources)
        run_due_jobs()
