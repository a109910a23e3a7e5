from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from apps.accounts.people import user_named
from apps.core.commands import TracedeskCommand
from apps.sources.models import Visibility
from apps.stores.registry import FORMATS
from apps.sync.adding import add_source, stores_in
from apps.sync.terminal import sync_and_report


class Command(TracedeskCommand):
    help = "Find the stores in each folder, register them and sync once."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
        parser.add_argument("--kind", choices=sorted(FORMATS), help="look only for this kind of store")
        parser.add_argument("--owner", metavar="NAME", help="the person whose sessions these are")
        parser.add_argument("--visibility", choices=Visibility.values, help="who may read them (default: team)")
        parser.add_argument("--writable", action="store_true", default=None, help="allow changes to the store's files")

    def handle(self, *args: Any, **options: Any) -> None:
        owner = user_named(options["owner"]) if options["owner"] else None
        stores = dict.fromkeys(store for folder in options["folders"] for store in stores_in(folder, options["kind"]))
        settings = {"visibility": options["visibility"], "writable": options["writable"]}
        sync_and_report(self, [add_source(store, owner=owner, **settings) for store in stores])
