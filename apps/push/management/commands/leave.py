from typing import Any

from django.core.management import CommandParser

from apps.core.locks import lock
from apps.lib.errors import Refusal
from apps.push.client import choosing
from apps.push.client.joined import forget_server, joined_server
from apps.push.client.service import remove_service
from apps.push.client.terminal import NOT_JOINED, PushingCommand


class Command(PushingCommand):
    help = "Stop pushing: remove the service, and end this machine's token."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--withdraw", action="store_true", help="first withdraw all that this machine has pushed")

    def handle(self, *args: Any, **options: Any) -> None:
        joined = joined_server()
        if not joined:
            raise Refusal(NOT_JOINED)
        remove_service()
        with lock("push"):
            if options["withdraw"]:
                with self.connected() as push:
                    known = push.greet().sources
                    push.withdraw_all(known)
                    list(push.purge_dismissed(known))
            self._tell_server()
            forget_server()
        choosing.forget_choices()
        what_stays = "Its sessions were withdrawn." if options["withdraw"] else "What it has pushed stays there."
        self.stdout.write(f"This machine has left {joined.url}. {what_stays}")

    def _tell_server(self) -> None:
        try:
            with self.connected(tries=1) as push:
                push.link.send("DELETE", "/machine")
        except Refusal as refusal:
            self.tell(f"warning: the server was not told, so see that Settings → Machines has it revoked. {refusal}")
