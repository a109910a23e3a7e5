from typing import Any

from django.core.management import CommandParser

from apps.accounts.people import first_admin
from apps.core.commands import TracedeskCommand
from apps.samples.loading import load_samples, remove_samples, sample_folder


class Command(TracedeskCommand):
    help = "Load or remove the sample data."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        actions.add_parser("load", help="add made-up sources, reviewers, comments and queues")
        actions.add_parser("remove", help="remove them, with every comment and score on their sessions")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["action"] == "remove":
            removed = remove_samples(by=first_admin())
            self.stdout.write(str(removed or "There is no sample data."))
        elif load_samples(by=first_admin()):
            self.stdout.write(f"Loaded the sample data. Its stores are in {sample_folder()}.")
        else:
            self.stdout.write("The sample data is loaded already.")
