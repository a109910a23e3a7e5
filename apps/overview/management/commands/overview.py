from argparse import ArgumentParser
from typing import Any

from apps.accounts.models import Role, User
from apps.accounts.people import user_named
from apps.core.commands import TracedeskCommand
from apps.overview.outline import outline_of
from apps.overview.report import Overview, overview_of
from apps.overview.schemas import overview_out
from apps.overview.week import Week, WeekQuery, whole_team
from apps.overview.wording import days_in_words, summary
from apps.sync.run import run_jobs_after_sync
from apps.usage.scope import parsed

FILTERS = ("from", "to", "tz", "project")


class Command(TracedeskCommand):
    help = "Print the week: what shipped, what it cost, findings, and sessions to read."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--from", metavar="YYYY-MM-DD", help="the first day (default: six days before the last)")
        parser.add_argument("--to", metavar="YYYY-MM-DD", help="the last day (default: today)")
        parser.add_argument("--tz", metavar="ZONE", help="the time zone of the days (default: UTC)")
        parser.add_argument("--project", help="only this project")
        parser.add_argument("--as", dest="reader", metavar="NAME", help="whose sight to use (default: the first admin)")
        parser.add_argument("--json", action="store_true", help="print what GET /api/v1/overview answers")

    def handle(self, *args: Any, **options: Any) -> None:
        query = parsed(WeekQuery, {name: options[name] for name in FILTERS})
        run_jobs_after_sync()  # A large import leaves them to the server, which may not be running.
        overview = overview_of(Week.of(_reader(options["reader"]), query))
        if options["json"]:
            self.stdout.write(overview_out(overview, effects=True).model_dump_json(indent=2))
        else:
            self._print(overview)

    def _print(self, overview: Overview) -> None:
        week = overview.week
        self.stdout.write(", ".join(filter(None, [week.project, days_in_words(week)])))
        self.stdout.write(summary(overview))
        if overview.last_with_sessions:
            self.stdout.write(f"For the last days that had some, pass --to {overview.last_with_sessions.last}.")
        for heading, lines in outline_of(overview).items():
            self.stdout.write(f"\n{heading}")
            for line in lines:
                self.stdout.write(f"  {_one_line(line.name)}  {line.path}")
                if line.remark:
                    self.stdout.write(f"    {_one_line(line.remark)}")


def _reader(name: str | None) -> User:
    if name:
        return user_named(name)
    return User.objects.filter(role=Role.ADMIN, is_active=True).order_by("pk").first() or whole_team()


def _one_line(text: str) -> str:
    return " ".join(text.split())
