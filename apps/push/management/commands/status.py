from typing import Any

from django.conf import settings

from apps.lib.errors import Refusal
from apps.push.client.joined import joined_server
from apps.push.client.service import service_state
from apps.push.client.terminal import NOT_JOINED, PushingCommand


class Command(PushingCommand):
    help = "Say which server this machine has joined, what it shares, and what is still to be pushed."

    def handle(self, *args: Any, **options: Any) -> None:
        joined = joined_server()
        if not joined:
            self.stdout.write(NOT_JOINED)
            self.show_projects()
            return
        self.read_stores(find_new=False)
        self.stdout.write(f"Joined {joined.url} as {joined.person}.")
        self.stdout.write(f"The service is {service_state()}. Its log is {settings.DATA_DIR / 'service.log'}.")
        try:
            with self.connected(dry_run=True, tries=1) as push:
                self.push_all(push)
        except Refusal:
            self.show_projects()
            raise
