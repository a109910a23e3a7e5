from typing import Any

from django.core.management import CommandParser

from apps.accounts.credentials import create_token
from apps.accounts.people import user_named
from apps.core.commands import TracedeskCommand


class Command(TracedeskCommand):
    help = "Print a new API token for a person."

    def add_arguments(self, parser: CommandParser) -> None:
        create = parser.add_subparsers(dest="action", required=True).add_parser("create", help="print a new token")
        create.add_argument("name")
        create.add_argument("--label", default="", help="what the token is for")

    def handle(self, *args: Any, **options: Any) -> None:
        self.stdout.write(create_token(user_named(options["name"]), options["label"][:100]))
