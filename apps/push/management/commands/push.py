import signal
import sys
from contextlib import suppress
from typing import Any

from django.core.management import CommandParser

from apps.lib.errors import Invalid
from apps.push.client import wording
from apps.push.client.joined import joined_server
from apps.push.client.link import Away
from apps.push.client.rules import Rules
from apps.push.client.run import PushReport
from apps.push.client.stores import own_sources, projects_here
from apps.push.client.terminal import PushingCommand
from apps.push.client.watching import Watch


class Command(PushingCommand):
    help = "Send this machine's shared projects to a team server."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "url", nargs="?", metavar="URL", help="the server, with TRACEDESK_TOKEN (default: the joined)"
        )
        modes = parser.add_mutually_exclusive_group()
        modes.add_argument("--watch", action="store_true", help="keep sending changes until stopped")
        modes.add_argument("--dry-run", action="store_true", help="list the projects and what would be sent")
        self.add_sharing_arguments(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        is_joined = not options["url"] and bool(joined_server())
        refusals: list[Invalid] = []
        with self.connected(options["url"], machine=options["machine"], dry_run=options["dry_run"]) as push:
            self.read_stores(find_new=is_joined or not own_sources())
            if options["dry_run"]:
                failures = self.push_all(push, lambda: refusals.extend(self.apply_sharing_options(options)))
                self.require_no_failures(failures, refusals)
                return
            self.require_no_failures(0, self.apply_sharing_options(options))
            if options["watch"]:
                signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
                with suppress(Away):
                    self.push_all(push)
                self.tell("Watching for changes (Ctrl+C stops it)")
                Watch(push, self._report_news, is_joined=is_joined).run()
                return
            failures = self.push_all(push)
        self._mention_undecided()
        self.require_no_failures(failures)

    def _report_news(self, report: PushReport) -> None:
        if report.has_news:
            self.report(report)

    def _mention_undecided(self) -> None:
        rules = Rules()
        if undecided := [project for project in projects_here() if not rules.choice_for_project(project)]:
            names = wording.names_of(undecided)
            self.tell(f"Private until you choose: {names}. To share one, run `tracedesk share FOLDER`.")
