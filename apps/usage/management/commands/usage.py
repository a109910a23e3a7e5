import os
from argparse import ArgumentParser
from pathlib import Path
from typing import Any, get_args
from zoneinfo import available_timezones

import msgspec

from apps.accounts.models import User
from apps.core.commands import TracedeskCommand
from apps.core.csv import csv_chunks
from apps.core.templatetags.formats import counted, money, number, percent
from apps.lib.errors import NotFound
from apps.usage.figures import Figures
from apps.usage.models import TOKEN_CLASSES
from apps.usage.report import By, Report, usage_report
from apps.usage.scope import Scope, UsageFilters, parsed
from apps.usage.tables.usage import daily_groups_table, days_table

FILTERS = ("from", "to", "tz", "person", "project", "agent", "kind", "model")


class Command(TracedeskCommand):
    help = "Print tokens and cost, by day or by model, person, project, agent or store."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--by", choices=(*get_args(By), "day"), default="model", help="default: model")
        parser.add_argument("--from", metavar="YYYY-MM-DD", help="the first day (default: all time)")
        parser.add_argument("--to", metavar="YYYY-MM-DD", help="the last day")
        parser.add_argument("--tz", metavar="ZONE", help="the time zone of the days (default: this machine's)")
        for name in ("person", "project", "agent", "kind", "model"):
            parser.add_argument(f"--{name}", help=f"only this {name}")
        parser.add_argument("--user", metavar="NAME", help="count what this person may (default: every source)")
        form = parser.add_mutually_exclusive_group()
        form.add_argument("--json", action="store_true", help="print what GET /api/v1/usage answers")
        form.add_argument("--csv", action="store_true", help="print a row for each day and group; by day, for each day")

    def handle(self, *args: Any, **options: Any) -> None:
        user = options["user"] and User.objects.filter(username__iexact=options["user"]).first()
        if options["user"] and not user:
            raise NotFound(f"Nobody is named {options['user']}.")
        options["tz"] = options["tz"] or _local_zone()
        scope = Scope.of(user or None, parsed(UsageFilters, {name: options[name] for name in FILTERS}))
        by_day = options["by"] == "day"
        report = usage_report(scope, "model" if by_day else options["by"])
        if options["json"]:
            self.stdout.write(msgspec.json.format(msgspec.json.encode(report.as_json())).decode())
        elif options["csv"]:
            table = days_table(report, newest_first=False) if by_day else daily_groups_table(report)
            self.stdout.write("".join(csv_chunks(table.csv_header(), table.csv_rows())))
        elif report.rows:
            self._print(report, options["by"])
        else:
            self.tell("No model requests match." if scope.sources else "No source matches.")

    def _print(self, report: Report, by: str) -> None:
        if by == "day":
            named = [(str(day or "No date"), figures) for day, figures in report.days().items()]
        else:
            named = [(group.label, figures) for group, figures in report.groups.items()]
        head = [by.capitalize(), "Requests", *TOKEN_CLASSES.values(), "Cached", "Recorded", "Estimated"]
        table = [head, *([_printable(name), *_cells(figures)] for name, figures in [*named, ("Total", report.totals)])]
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        for name, *cells in table:
            self.stdout.write("  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]))
        coverage = f"{report.totals.priced_requests:,} of {counted(report.totals.requests, 'request')} priced"
        self.stdout.write(f"\n{coverage}. Days are in {report.scope.zone}.")
        for each in report.unpriced:
            name = _printable(each.name) or "model not recorded"
            self.stdout.write(f"Unpriced: {name}, {counted(each.requests, 'request')}.")
        if searches := report.totals.unpriced_web_searches:
            self.stdout.write(f"Unpriced: {counted(searches, 'web search,web searches')}.")
        if report.undated_requests and report.scope.is_dated:
            self.stdout.write(f"Left out for having no date: {counted(report.undated_requests, 'request')}.")


def _cells(figures: Figures) -> list[str]:
    tokens = [number(getattr(figures, f"{name}_tokens")) for name in TOKEN_CLASSES]
    costs = money(figures.recorded_cost_microdollars), money(figures.estimated_cost_microdollars, True)
    return [number(figures.requests), *tokens, percent(figures.cache_share), *costs]


def _printable(name: str) -> str:
    """A name from a store must not steer the terminal."""
    return "".join(character if character.isprintable() else "�" for character in name)


def _local_zone() -> str:
    """Django sets TZ for its own purposes, so the system's link is all there is to go by."""
    name = Path(os.path.realpath("/etc/localtime")).as_posix().partition("zoneinfo/")[2]
    return name if name in available_timezones() else "UTC"
