import re
from typing import Any

from django.core.management import CommandParser

from apps.accounts.models import Role, User
from apps.accounts.people import user_named
from apps.core.address import site_url
from apps.core.commands import TracedeskCommand
from apps.lib.errors import Invalid, NotFound
from apps.repositories.addresses import HASH
from apps.repositories.behind import FoundCommit, find_commit
from apps.repositories.jobs import catch_up
from apps.repositories.why import Answer, answers_for, blame


class Command(TracedeskCommand):
    help = "Print the commit, the session and the prompt behind a line of a file, or behind a commit."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("place", metavar="FILE:LINE|HASH")
        parser.add_argument("--as", dest="reader", metavar="NAME", help="whose sight to use; default: the first admin")

    def handle(self, *args: Any, **options: Any) -> None:
        reader = user_named(options["reader"]) if options["reader"] else _default_reader()
        sha = options["place"]
        blamed = None
        if line := re.fullmatch(r"(.+):([0-9]{1,9})", options["place"]):
            blamed = blame(reader, line[1], int(line[2]))
            sha = blamed.sha
        elif not HASH.fullmatch(sha.lower()):
            raise Invalid("place", "Give a file and a line, such as billing/tax.py:41, or a commit’s hash.")
        catch_up()
        try:
            found = find_commit(reader, sha)
        except NotFound:
            advice = "Add its repository with `tracedesk repo add`, or fetch it with `tracedesk sync`."
            raise NotFound(f"The commit {sha[:12]} is not known here. {advice}") from None
        self._print_commit(found)
        for answer in answers_for(reader, found, blamed):
            self._print_answer(answer)
        if not found.sessions:
            self._print("Session", "None is known.")

    def _print_commit(self, found: FoundCommit) -> None:
        self._print("Commit", f"{found.sha} {found.subject}")
        if found.stored:
            self._print("Author", f"{found.stored.author}, {found.stored.authored_at:%Y-%m-%d}")
        self._print("Page", site_url() + found.url)

    def _print_answer(self, answer: Answer) -> None:
        self.stdout.write("")
        self._print("Session", answer.behind.session.title)
        if answer.prompt:
            self._print("Prompt", answer.prompt.summary)
        self._print("Evidence", answer.behind.evidence)
        self._print("Link", site_url() + answer.behind.url)

    def _print(self, label: str, text: str) -> None:
        self.stdout.write(f"{label:<9} {text}")


def _default_reader() -> User:
    """Return the first admin. Where there is no account yet, one who owns nothing reads what the team may."""
    return User.objects.filter(role=Role.ADMIN, is_active=True).order_by("pk").first() or User(pk=0)
