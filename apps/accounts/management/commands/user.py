from typing import Any

from django.core.management import CommandParser

from apps.accounts.credentials import create_sign_in_link
from apps.accounts.models import Role
from apps.accounts.newcomers import open_to_everyone
from apps.accounts.people import add_user, user_named
from apps.core.address import site_url
from apps.core.commands import TracedeskCommand


class Command(TracedeskCommand):
    help = "Add a person, or print a one-time sign-in link for one."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        add = actions.add_parser("add", help="add a person, with no password until they set one")
        add.add_argument("name")
        add.add_argument("--role", choices=Role.values, required=True)
        actions.add_parser("link", help="print a one-time, expiring sign-in link").add_argument("name")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["action"] == "link":
            self.stdout.write(create_sign_in_link(user_named(options["name"]), site_url()))
        else:
            user = add_user(options["name"], options["role"])
            self.stdout.write(f"Added {user} as {user.role}. `tracedesk user link {user}` prints their sign-in link.")
            self.stdout.write(f"{user} can read {open_to_everyone()}.")
