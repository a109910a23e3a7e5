import os
import signal
import sys
import time
from collections.abc import Iterator
from typing import Any

from django.core.management import CommandParser
from django.db import DatabaseError, close_old_connections
from django.db.models import Count, Max, Sum
from django.template.defaultfilters import filesizeformat

from apps.core.commands import TracedeskCommand
from apps.core.templatetags.formats import counted
from apps.jobs.runner import Runner
from apps.lib.errors import Refusal
from apps.push.client.identity import this_sender
from apps.push.client.link import Link, TurnedDown
from apps.push.client.run import Push, PushReport
from apps.sources.models import Source, Visibility
from apps.stores.registry import FORMATS
from apps.sync.run import local_sources, run_jobs_after_sync, sync_source
from apps.sync.terminal import show_progress
from apps.sync.watcher import Watcher

POLL_S = 1
RECHECK_S = 60  # The server may have lost something, such as by being restored, while nothing changed here.


class Command(TracedeskCommand):
    help = "Send this machine's team and totals sources to a team server, with TRACEDESK_TOKEN."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("url", metavar="URL", help="the server's address")
        modes = parser.add_mutually_exclusive_group()
        modes.add_argument("--watch", action="store_true", help="keep sending changes until stopped")
        modes.add_argument("--dry-run", action="store_true", help="say what would be sent, and send nothing")
        parser.add_argument("--machine", metavar="NAME", help="what to call this machine (default: its host name)")

    def handle(self, *args: Any, **options: Any) -> None:
        token = os.environ.get("TRACEDESK_TOKEN", "").strip()
        if not (token and token.isascii() and token.isprintable()):
            raise Refusal("Set TRACEDESK_TOKEN to an API token from Settings → Tokens on the server.")
        link = Link(options["url"], token, self.tell, patient=options["watch"])
        push = Push(link, this_sender(options["machine"]), options["dry_run"])
        with link.http:
            failures = self._push_all(push)
            if options["watch"]:
                self._watch(push)
        if failures:
            raise Refusal(f"{counted(failures, 'item')} could not be pushed. Everything else was.")

    def _push_all(self, push: Push) -> int:
        known = push.known_sources()
        failures = 0
        sources = _own_sources()
        if not sources:
            self.tell("There is no source yet. Add one with `tracedesk import FOLDER`.")
        for source in sources:
            if source.visibility != Visibility.PRIVATE:
                with show_progress(source) as progress:
                    source = sync_source(source, progress).source
                run_jobs_after_sync()
            with show_progress(source, "Pushing", "sessions") as progress:
                report = push.source(source, known.pop(push.sender.alias_of(source), None), progress)
            self._report(report, push.dry_run)
            failures += len(report.failures)
        # One that was recognised as a source of ours has had its alias replaced by now.
        still_known = push.known_sources() if known else {}
        for alias, other in known.items():
            if alias in still_known and other.machine == push.sender.machine and not other.is_private:
                label = FORMATS[other.kind].label if other.kind in FORMATS else other.kind
                self.tell(
                    f"warning: the server also has a source of {label} from {other.machine} that is not here. "
                    "It stays until you purge it on the server's Sources page."
                )
        return failures

    def _watch(self, push: Push) -> None:
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        self.tell("Watching for changes (Ctrl+C stops it)")
        pushed: dict[int, tuple[object, float]] = {}
        with Runner(), Watcher():
            while True:
                try:
                    for source in _due(pushed):
                        report = push.source(source, push.known_sources().get(push.sender.alias_of(source)))
                        if report.sessions or report.configs or report.withdrawn or report.failures:
                            self._report(report, dry_run=False)
                except (TurnedDown, DatabaseError) as error:
                    self.tell(f"warning: the push failed, and will be tried again: {error}")
                    close_old_connections()
                time.sleep(POLL_S)

    def _report(self, report: PushReport, dry_run: bool) -> None:
        for failure in report.failures:
            self.tell(f"warning: {failure}")
        source = report.source
        self.stdout.write(f"{source.format.label} store at {source.path}: {_summary(report, dry_run)}")
        self.stdout.flush()


def _own_sources() -> list[Source]:
    return [source for source in local_sources() if not source.sample]


def _due(pushed: dict[int, tuple[object, float]]) -> Iterator[Source]:
    for source in _own_sources():
        state = (
            source.visibility,
            source.sessions.aggregate(Count("pk"), Max("pk"), Sum("revision")),
            source.config_entries.aggregate(Count("pk"), Sum("revision")),
            source.problems.open().aggregate(Count("pk"), Max("pk")),
        )
        last_state, at = pushed.get(source.pk, (None, 0))
        if state != last_state or time.monotonic() - at > RECHECK_S:
            pushed[source.pk] = state, time.monotonic()
            yield source


def _summary(report: PushReport, dry_run: bool) -> str:
    visibility = report.source.visibility
    if report.withdrawn:
        return f"now private, so the server {'would remove' if dry_run else 'removed'} its text"
    if visibility == Visibility.PRIVATE:
        return "private, so it stays on this machine"
    if report.purged:
        return "purged on the server, so nothing is sent"
    counts = {"session": report.sessions, "config": report.configs}
    sent = " and ".join(counted(count, noun) for noun, count in counts.items() if count)
    size = filesizeformat(report.size).replace("\xa0", " ")
    parts = ["up to date"]
    if sent:
        parts = [f"{'would send' if dry_run else 'sent'} {sent} ({size})"]
    elif report.failures:
        parts = ["nothing was sent"]
    if visibility == Visibility.TOTALS:
        parts.append("totals only")
    if report.purged_sessions:
        parts.append(f"{report.purged_sessions:,} purged on the server")
    if report.visibility not in ("", visibility) and not dry_run:
        parts.append(f"narrowed to {report.visibility} on the server")
    return ", ".join(parts)
