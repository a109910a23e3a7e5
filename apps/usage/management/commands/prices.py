from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from apps.core.commands import TracedeskCommand
from apps.usage.refreshing import refresh_prices


class Command(TracedeskCommand):
    help = "Fetch the newest list prices, and reprice history."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        refresh = actions.add_parser("refresh", help="fetch the newest list of genai-prices")
        refresh.add_argument("--file", type=Path, help="read the list from this file, and use no network")

    def handle(self, *args: Any, **options: Any) -> None:
        self.stdout.write(refresh_prices(None, options["file"]).in_words)
