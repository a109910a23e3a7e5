import sys
from pathlib import Path
from typing import Any

from django.core.management import CommandParser
from django.utils import timezone

from apps.accounts.audit import audit
from apps.core.commands import TracedeskCommand
from apps.lib.errors import Refusal
from apps.upkeep.backup import save_backup, write_backup


class Command(TracedeskCommand):
    help = "Write everything to one file, also while serving."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", metavar="FILE", help="a new file, a folder to put one in, or - for standard output")
        parser.add_argument("--force", action="store_true", help="replace FILE if it exists")

    def handle(self, *args: Any, **options: Any) -> None:
        target = options["file"]
        try:
            if target == "-":
                self._to_standard_output()
            else:
                self._to_file(target, options["force"])
        except OSError as error:
            raise Refusal(f"The backup could not be written to {target}: {error.strerror}.") from None
        audit(None, "backup.create", "the database")
        self.tell("It holds private sources and unmasked transcripts, so keep it as safe as the data folder.")

    def _to_standard_output(self) -> None:
        if sys.stdout.isatty():
            raise Refusal("A backup is not text. Redirect it to a file.")
        write_backup(sys.stdout.buffer)
        sys.stdout.buffer.flush()

    def _to_file(self, target: str, force: bool) -> None:
        path = Path(target)
        if path.is_dir() or target.endswith("/"):
            path /= f"tracedesk-{timezone.now():%Y%m%d-%H%M%S}.backup"
        if path.exists() and not (force and path.is_file()):
            raise Refusal(f"{path} exists. Give another name, or --force to replace a file.")
        save_backup(path)
        self.stdout.write(str(path))
