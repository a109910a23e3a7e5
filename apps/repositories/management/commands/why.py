import re
from typing import Any

from django.core.management import CommandParser

from apps.accounts.models import Role, User
from apps.accounts.people import user_named
from apps.core.address import site_url
from apps.core.commands import TracedeskCommand
from apps.lib.errors import NotFound
from apps.repositories.addresses import PullAddress, commit_in, pull_in
from apps.repositories.behind import FoundCommit, find_commit, successor_of
from apps.repositories.blaming import Blamed, blame, commit_called, places_for
from apps.repositories.jobs import catch_up
from apps.repositories.pulls import find_pull
from apps.repositories.why import Answer, answers_for, with_prompts

WHAT_WORKS = "Give a file and a line, such as billing/tax.py:41, a commit, or the URL of a commit or a pull request."


class Command(TracedeskCommand):
    help = "Print the commit, the session and the prompt behind a line of a file, a commit or a pull request."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("place", metavar="FILE:LINE|COMMIT|URL", help="a commit is a hash, HEAD, a branch or a tag")
        parser.add_argument("--repository", metavar="NAME", help="the one to look in, by its name, folder or URL")
        parser.add_argument("--as", dest="reader", metavar="NAME", help="whose sight to use; default: the first admin")

    def handle(self, *args: Any, **options: Any) -> None:
        reader = user_named(options["reader"]) if options["reader"] else _default_reader()
        place = options["place"].strip()
        places = places_for(reader, options["repository"])
        if sha := commit_in(place):
            self._explain_commit(reader, sha)
        elif pull := pull_in(place):
            self._explain_pull(reader, pull)
        elif line := re.fullmatch(r"(.+):([0-9]{1,9})", place):
            blamed = blame(places, line[1], int(line[2]))
            self._explain_commit(reader, blamed.sha, blamed)
        elif sha := commit_called(places, place):
            self._explain_commit(reader, sha)
        else:
            raise NotFound(WHAT_WORKS)

    def _explain_pull(self, reader: User, address: PullAddress) -> None:
        catch_up()
        pull = find_pull(reader, address.remote, address.number)
        self._print("Pull", f"#{pull.number} {pull.title}")
        for commit in pull.commits:
            self._print("Commit", f"{commit.sha} {commit.subject}")
        self._print("Page", site_url() + pull.url)
        self._print_answers(with_prompts(pull.sessions))

    def _explain_commit(self, reader: User, sha: str, blamed: Blamed | None = None) -> None:
        catch_up()
        try:
            found = find_commit(reader, sha)
        except NotFound:
            advice = "Add its repository with `tracedesk repo add`, or fetch it with `tracedesk sync`."
            raise NotFound(f"The commit {sha[:12]} is not known here. {advice}") from None
        self._print_commit(found)
        if successor := successor_of(reader, found):
            self._print("Now", f"{successor.sha} {successor.subject}")
        self._print_answers(answers_for(reader, found, blamed))

    def _print_commit(self, found: FoundCommit) -> None:
        self._print("Commit", f"{found.sha} {found.subject}")
        if found.stored:
            self._print("Author", f"{found.stored.author}, {found.stored.authored_at:%Y-%m-%d}")
        self._print("Page", site_url() + found.url)

    def _print_answers(self, answers: list[Answer]) -> None:
        for answer in answers:
            self._print_answer(answer)
        if not answers:
            self._print("Session", "No session that you can read made it or wrote its lines.")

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
