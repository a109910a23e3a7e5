"""What the commands that join, share and push have in common."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.core.management import CommandParser
from django.db import transaction

from apps.core.commands import TracedeskCommand
from apps.core.locks import lock
from apps.core.templatetags.formats import counted
from apps.ingest.inheritance import relatives_of
from apps.lib.errors import Invalid, Refusal
from apps.push.client import choosing, wording
from apps.push.client.identity import this_sender
from apps.push.client.joined import joined_server
from apps.push.client.link import TRIES, Link
from apps.push.client.run import Push, PushReport
from apps.push.client.stores import find_stores, own_sources
from apps.sessions.models import Session
from apps.sharing.changing import withhold
from apps.sources.models import Visibility
from apps.sync.run import run_jobs_after_sync, sync_source
from apps.sync.terminal import show_progress

NOT_JOINED = "This machine has not joined a server. Copy the line under Settings → Machines there."


class PushingCommand(TracedeskCommand):
    def add_sharing_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("--share", action="append", default=[], metavar="FOLDER", help="share this folder's project with the team")
        add("--share-all", action="store_true", help="share every project, new ones too, but for those made private")
        add("--share-team-repositories", action="store_true", help="share every project that the team has too")
        add("--share-configs", action="store_true", help="share your personal instruction files and configs")
        add("--machine", metavar="NAME", help="what to call this machine (default: its host name)")

    def has_sharing_options(self, options: dict[str, Any]) -> bool:
        return any(value for name, value in options.items() if name.startswith("share"))

    def apply_sharing_options(self, options: dict[str, Any]) -> list[Invalid]:
        """Make the choices, and return what was wrong with those that could not be made."""
        if options["share_all"]:
            choosing.share_all()
        if options["share_team_repositories"]:
            choosing.share_team_repositories()
        if options["share_configs"]:
            choosing.share_configs(True)
        refusals = []
        for folder in options["share"]:
            try:
                choosing.choose_folder(folder, Visibility.TEAM)
            except Invalid as refusal:
                refusals.append(refusal)
        return refusals

    def choose_folders(self, folders: Sequence[str], visibility: str) -> None:
        with transaction.atomic():
            chosen = [project for folder in folders for project in choosing.choose_folder(folder, visibility)]
        for project in chosen:
            self.stdout.write(f"{project.name} ({min(project.folders)}): {Visibility(visibility).label}")

    def withhold_sessions(self, native_ids: Sequence[str], *, withheld: bool) -> None:
        for native_id in native_ids:
            sessions = Session.objects.filter(source__in=own_sources(), native_id=native_id)
            if not sessions:
                raise Invalid("--session", f"No session here has the id {native_id}. Its page shows it under Details.")
            for session in sessions:
                top = withhold(session, by=None, withheld=withheld)
                self.stdout.write(f"{top.title}: {'withheld' if withheld else 'shared as its project is'}")
                forks = Session.objects.filter(pk__in=relatives_of(top.source, top.pk), parent=None, withheld=False)
                for fork in forks if withheld else ():
                    self.tell(f"warning: {fork.native_id} has some of its text, as a fork does, and is not withheld.")

    @contextmanager
    def connected(
        self, url: str | None = None, *, machine: str | None = None, dry_run: bool = False, tries: int = TRIES
    ) -> Iterator[Push]:
        """Connect to the server at `url`, or else to the one that this machine has joined."""
        joined = joined_server()
        token = os.environ.get("TRACEDESK_TOKEN", "").strip()
        if joined and (not url or (not token and url.rstrip("/") == joined.url)):
            url, token = joined.url, joined.token
        if not url:
            raise Refusal(NOT_JOINED)
        if not (token and token.isascii() and token.isprintable()):
            raise Refusal("Set TRACEDESK_TOKEN to an API token from Settings → Tokens on the server.")
        sender = this_sender(machine)
        link = Link(url, token, sender.public_key, self.tell, tries=tries)
        with link.http:
            yield Push(link, sender, dry_run)

    def read_stores(self, *, find_new: bool) -> None:
        for source in find_stores() if find_new else ():
            self.tell(f"Found the {source.format.label} store at {source.path}.")
        if not own_sources():
            self.tell("No agent's store was found in its usual place. Add one with `tracedesk import FOLDER`.")
        for source in own_sources():
            if source.visibility != Visibility.PRIVATE:
                with show_progress(source) as progress:
                    sync_source(source, progress)
        run_jobs_after_sync(background_too=False)

    def push_all(self, push: Push, choose: Callable[[], object] = lambda: None) -> int:
        """Push every source, and return the number of failures. `choose` runs once the server's state is known."""
        failures = 0
        with _undone_afterwards() if push.dry_run else lock("push"):
            overview = push.greet()
            choose()
            choosing.follow_choices(overview.repositories)
            if push.dry_run:
                self.show_projects()
            for source in own_sources():
                with show_progress(source, "Pushing", "sessions") as progress:
                    report = push.source(source, overview, progress)
                self.report(report, dry_run=push.dry_run)
                failures += len(report.failures)
            for store in push.purge_dismissed(overview.sources):  # Last, since its sessions may have moved.
                self.stdout.write(f"{store.path}: purged here, and so on the server too")
        return failures

    def push_choices(self) -> None:
        """Let a joined server follow a choice at once."""
        if not joined_server():
            self.stdout.write("The server follows at the next push.")
            return
        with self.connected() as push:
            self.require_no_failures(self.push_all(push))

    def report(self, report: PushReport, *, dry_run: bool = False) -> None:
        for failure in report.failures:
            self.tell(f"warning: {failure}")
        self.stdout.write(wording.outcome(report, dry_run))
        self.stdout.flush()

    def show_projects(self) -> None:
        for line in wording.project_lines():
            self.stdout.write(line)

    def require_no_failures(self, failures: int, refusals: Sequence[Invalid] = ()) -> None:
        if refusals:
            raise Refusal(" ".join(refusal.with_field for refusal in refusals))
        if failures:
            raise Refusal(f"{counted(failures, 'item')} could not be pushed. Everything else was.")


@contextmanager
def _undone_afterwards() -> Iterator[None]:
    with transaction.atomic():
        yield
        transaction.set_rollback(True)
