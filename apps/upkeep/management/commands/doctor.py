from typing import Any

from django.core.management import CommandParser
from django.db import DatabaseError

from apps.core.commands import TracedeskCommand
from apps.core.templatetags.formats import counted
from apps.lib.errors import Refusal
from apps.lib.text import clean
from apps.search import index
from apps.upkeep import checks
from apps.upkeep.checks import Diagnosis, Level

SUBJECTS = {
    "settings": checks.of_settings,
    "database": checks.of_database,
    "sources": checks.of_sources,
    "jobs": checks.of_jobs,
    "search index": checks.of_index,
}


class Command(TracedeskCommand):
    help = "Check the settings, the database, the sources, the jobs and the search index."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--rebuild-index", action="store_true", help="first build the search index afresh")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["rebuild_index"]:
            self.tell("Building the search index")
            index.rebuild()
        faults = 0
        for subject, examine in SUBJECTS.items():
            try:
                found = list(examine())
            except DatabaseError as error:
                found = [Diagnosis(Level.FAULT, f"The {subject} could not be checked: {error}.")]
            for level, message in found:
                self.stdout.write(f"{level:<9}{' '.join(clean(message).split())}")
                faults += level == Level.FAULT
        if faults:
            raise Refusal(f"Found {counted(faults, 'fault')}.")
