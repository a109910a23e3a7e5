import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from django.conf import settings
from django.core.management import CommandParser

from apps.accounts.models import User
from apps.core.commands import TracedeskCommand
from apps.core.templatetags.formats import counted
from apps.lib.errors import Refusal
from apps.sessions.models import Session
from apps.sources.models import Source
from apps.upkeep.backup_file import BackupFile
from apps.upkeep.restore import restore


class Command(TracedeskCommand):
    help = "Fill an empty database, SQLite or PostgreSQL, from a backup."
    migrates = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", metavar="FILE", help="made by `tracedesk backup`, or - for standard input")

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            with _opened(options["file"]) as file:
                restore(BackupFile(file), self.tell)
        except OSError as error:
            raise Refusal(f"{options['file']} cannot be read: {error.strerror}. Nothing was changed.") from None
        nouns = {Session: "session", Source: "source", User: "person,people"}
        sessions, sources, people = (counted(model._default_manager.count(), noun) for model, noun in nouns.items())
        self.stdout.write(f"Restored {sessions}, {sources} and {people}.")


@contextmanager
def _opened(name: str) -> Iterator[IO[bytes]]:
    """A backup is read twice, first to check it, and a pipe can be read only once."""
    with sys.stdin.buffer if name == "-" else open(name, "rb") as file:
        if file.seekable():
            yield file
            return
        with tempfile.TemporaryFile(dir=settings.DATA_DIR) as copy:
            shutil.copyfileobj(file, copy)
            yield copy
