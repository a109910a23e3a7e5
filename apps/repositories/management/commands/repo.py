from typing import Any

from django.core.management import CommandParser

from apps.accounts.people import user_named
from apps.core.commands import TracedeskCommand
from apps.core.templatetags.formats import counted
from apps.lib.errors import Invalid, Refusal
from apps.repositories.adding import add_repository
from apps.repositories.jobs import read_and_link
from apps.sources.models import Visibility


class Command(TracedeskCommand):
    help = "Add a git repository, and link its commits to the sessions behind them."

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_subparsers(dest="action", required=True).add_parser("add", help="add a repository and read it")
        add.add_argument("address", metavar="PATH_OR_URL", help="a folder is read in place, and a URL is mirrored")
        add.add_argument("--owner", metavar="NAME", help="needed unless the team can read it")
        add.add_argument("--visibility", choices=Visibility.values, default=Visibility.TEAM.value, help="default: team")

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            owner = user_named(options["owner"]) if options["owner"] else None
            repository = add_repository(options["address"], by=None, owner=owner, visibility=options["visibility"])
        except Invalid as invalid:
            raise Refusal(invalid.message) from None
        read_and_link(repository)
        source = repository.source
        if problem := source.problems.first():
            raise Refusal(problem.message)
        commits = counted(repository.commits.count(), "commit")
        linked = repository.commits.exclude(links=None).count()
        self.stdout.write(f"Git repository at {source.path}: {commits}, {linked:,} linked to sessions")
        self.stdout.write(f"  {source.who_reads}")
