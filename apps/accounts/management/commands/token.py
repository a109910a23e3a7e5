from typing import Any

from django.core.management import CommandParser

from apps.accounts.credentials import create_token, expiry_in
from apps.accounts.models import TokenScope
from apps.accounts.people import user_named
from apps.core.commands import TracedeskCommand


class Command(TracedeskCommand):
    help = "Print a new API token for a person."

    def add_arguments(self, parser: CommandParser) -> None:
        create = parser.add_subparsers(dest="action", required=True).add_parser("create", help="print a new token")
        create.add_argument("name")
        create.add_argument("--label", default="", help="what the token is for")
        create.add_argument("--scope", choices=TokenScope.values, default="full", help="(default: %(default)s)")
        create.add_argument("--days", type=int, metavar="N", help="let it expire after so many days")

    def handle(self, *args: Any, **options: Any) -> None:
        person = user_named(options["name"])
        expires_at = expiry_in(options["days"])
        self.stdout.write(create_token(person, options["label"][:100], scope=options["scope"], expires_at=expires_at))
