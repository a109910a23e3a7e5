from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from apps.accounts.people import first_admin, user_named
from apps.core.commands import TracedeskCommand
from apps.sources.models import Visibility
from apps.stores.registry import FORMATS
from apps.sync.adding import add_source, source_at, stores_in
from apps.sync.terminal import sync_and_report


class Command(TracedeskCommand):
    help = "Find the stores in each folder, register them and sync once."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
        parser.add_argument("--kind", choices=sorted(FORMATS), help="look only for this kind of store")
        parser.add_argument("--owner", metavar="NAME", help="whose sessions these are (if not shared: the first admin)")
        parser.add_argument("--visibility", choices=Visibility.values, help="who may read them (default: team)")
        parser.add_argument("--writable", action="store_true", default=None, help="allow changes to the store's files")

    def handle(self, *args: Any, **options: Any) -> None:
        owner = user_named(options["owner"]) if options["owner"] else None
        stores = dict.fromkeys(store for folder in options["folders"] for store in stores_in(folder, options["kind"]))
        sources = []
        for store in stores:
            is_owned = owner or ((known := source_at(store)) and known.owner)
            needs_owner = options["visibility"] not in (None, Visibility.TEAM) and not is_owned
            settings = {"visibility": options["visibility"], "writable": options["writable"]}
            sources.append(add_source(store, owner=first_admin() if needs_owner else owner, **settings))
        sync_and_report(self, sources)
