from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from apps.accounts.people import user_named
from apps.core.commands import TracedeskCommand
from apps.sources.models import Visibility
from apps.stores.registry import FORMATS
from apps.sync.adding import found_in, import_stores
from apps.sync.terminal import sync_and_report


class Command(TracedeskCommand):
    help = "Find the stores in each folder, register them and sync once."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
        parser.add_argument("--kind", choices=sorted(FORMATS), help="look only for this kind of store")
        parser.add_argument("--owner", metavar="NAME", help="whose sessions these are (if not shared: the first admin)")
        parser.add_argument(
            "--visibility",
            choices=Visibility.values,
            help="who may read them (default: team while at most one person has an account, otherwise private)",
        )
        parser.add_argument("--writable", action="store_true", default=None, help="allow changes to the store's files")

    def handle(self, *args: Any, **options: Any) -> None:
        owner = user_named(options["owner"]) if options["owner"] else None
        named = []
        for folder in options["folders"]:
            named += found_in(folder, options["kind"])
        warnings: list[str] = []
        sources = import_stores(
            named,
            warnings.append,
            owner=owner,
            visibility=options["visibility"],
            writable=options["writable"],
            even_purged=True,
        )
        for warning in warnings:  # Only now, since a refusal would have made them untrue.
            self.tell(f"warning: {warning}")
        sync_and_report(self, sources, is_import=True)
