from typing import Any

from django.core.management import CommandParser

from apps.lib.errors import Refusal
from apps.push.client import choosing
from apps.push.client.stores import own_sources
from apps.push.client.terminal import PushingCommand
from apps.sources.models import Visibility


class Command(PushingCommand):
    help = "Make a project of this machine private, and withdraw it from the server."

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("folders", nargs="*", metavar="FOLDER", help="a project's folder, or one that holds several")
        add("--all", action="store_true", help="every project and config")
        add("--configs", action="store_true", help="your personal instruction files and configs")
        add("--session", action="append", default=[], metavar="ID", help="withhold one session, by its agent's id")

    def handle(self, *args: Any, **options: Any) -> None:
        if not any(options[name] for name in ("folders", "all", "configs", "session")):
            raise Refusal("Name a project's folder, such as `.`, or give --session, --configs or --all.")
        self.read_stores(find_new=not own_sources())
        self.choose_folders(options["folders"], Visibility.PRIVATE)
        self.withhold_sessions(options["session"], withheld=True)
        if options["all"]:
            choosing.unshare_all()
        if options["configs"]:
            choosing.share_configs(False)
        self.push_choices()
