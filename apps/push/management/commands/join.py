import re
from typing import Any

from django.core.management import CommandParser

from apps.lib.errors import Invalid, Refusal
from apps.push import messages
from apps.push.client.asking import ask_what_to_share
from apps.push.client.identity import this_sender
from apps.push.client.joined import Joined, joined_server, remember_server
from apps.push.client.link import Away, Link, Stopped
from apps.push.client.service import install_service
from apps.push.client.terminal import PushingCommand

TRIES = 3

_LINK = re.compile(r"(?P<url>https?://.+?)/machines/join/(?P<secret>[\w.-]{1,200})/?", re.ASCII)


class Command(PushingCommand):
    help = "Connect this machine to a team server, choose what to share, and keep pushing."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("link", metavar="LINK", help="from Settings → Machines on the server")
        self.add_sharing_arguments(parser)
        parser.add_argument("--no-service", action="store_true", help="push once, and install no service")

    def handle(self, *args: Any, **options: Any) -> None:
        joined = self._join(options["link"], options["machine"])
        self.stdout.write(f"Joined {joined.url} as {joined.person}.")
        self.stdout.flush()
        self.read_stores(find_new=True)
        refusals = self.apply_sharing_options(options)
        if not self.has_sharing_options(options):
            ask_what_to_share(self)
        try:
            with self.connected() as push:
                failures = self.push_all(push)
            self.show_projects()
        finally:
            if not options["no_service"]:
                self._install_service()
        self.require_no_failures(failures, refusals)

    def _join(self, link: str, machine: str | None) -> Joined:
        parts = _LINK.fullmatch(link.strip())
        if not parts:
            raise Invalid("LINK", "It is not a link for joining. Copy one from Settings → Machines on the server.")
        sender = this_sender(machine)
        server = Link(parts["url"], "", sender.public_key, self.tell, tries=TRIES)
        earlier = joined_server()
        if earlier and earlier.url != server.url:
            raise Refusal(f"This machine has joined {earlier.url}. Run `tracedesk leave` first.")
        joining = messages.Joining(parts["secret"], sender.public_key, sender.greeting())
        with server.http:
            try:
                welcome = server.ask("POST", "/join", joining, messages.Welcome)
            except Stopped as refusal:
                if earlier and not isinstance(refusal, Away):
                    raise Refusal(f"{refusal} This machine has joined already: see `tracedesk status`.") from None
                raise
        joined = Joined(server.url, welcome.token, welcome.person)
        remember_server(joined)
        return joined

    def _install_service(self) -> None:
        try:
            service = install_service()
        except Refusal as refusal:
            self.tell(f"warning: the service was not started. {refusal}")
            self.tell("To keep pushing, have `tracedesk push --watch` run when you sign in.")
        else:
            self.stdout.write(f"It keeps pushing as {service.label}, after a restart too.")
