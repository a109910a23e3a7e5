import logging
import os
import signal
import sys
import threading
import webbrowser
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandParser
from django.core.wsgi import get_wsgi_application
from django.db import connection
from waitress.server import create_server

from apps.accounts.credentials import create_sign_in_link
from apps.accounts.models import User
from apps.accounts.people import first_admin
from apps.core.address import DEFAULT_HOST, DEFAULT_PORT, remember_address, site_url
from apps.core.commands import TracedeskCommand
from apps.core.locks import lock
from apps.core.logs import log_stray_errors
from apps.jobs.runner import Runner
from apps.lib.errors import Refusal
from apps.sources.models import Source
from apps.sync.adding import discover_sources, found_in, import_stores
from apps.sync.watcher import Watcher

logger = logging.getLogger(__name__)

THREADS = 8
MAX_CONNECTIONS = 400  # A browser keeps up to six open.
EVERY_ADDRESS = ("0.0.0.0", "::")


class Command(TracedeskCommand):
    help = "Serve the dashboard and keep the sources in sync."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("folders", nargs="*", type=Path, metavar="FOLDER", help="folders to import first")
        parser.add_argument("--host", default=DEFAULT_HOST, help="the address to listen on (default: %(default)s)")
        parser.add_argument("--port", type=int, default=DEFAULT_PORT, help="(default: %(default)s)")
        parser.add_argument("--no-browser", action="store_true", help="do not open the dashboard")
        parser.add_argument("--no-discover", action="store_true", help="do not look in the agents' default places")
        parser.add_argument("--no-sync", action="store_true", help="watch no folders: another process does that")

    def handle(self, *args: Any, **options: Any) -> None:
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        log_stray_errors()
        named = []
        for folder in options["folders"]:
            named += found_in(folder)
        may_discover = not (named or options["no_discover"] or options["no_sync"])
        server = self._listen(options["host"], options["port"])
        with lock("first-start"):
            admin = first_admin()
            sources = import_stores(named, lambda warning: self.tell(f"warning: {warning}"))
            if may_discover and not Source.objects.exists():
                sources = discover_sources(admin)
        for source in sources:
            self.tell(f"Found the {source.format.label} store at {source.path}. {source.who_reads}")
        url = self._announce(admin, is_local=options["host"] == DEFAULT_HOST and not settings.PUBLIC_URL)
        if not options["no_browser"] and _has_desktop():
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        connection.close()  # Each thread has its own, and this one asks nothing more.
        with ExitStack() as background:
            background.enter_context(Runner())
            if not options["no_sync"]:
                background.enter_context(Watcher())
            server.run()

    def tell(self, message: str) -> None:
        if settings.LOG_FORMAT != "json":
            super().tell(message)
        elif message.startswith("warning: "):
            logger.warning(message.removeprefix("warning: "))
        else:
            logger.info(message)

    def _announce(self, admin: User, *, is_local: bool) -> str:
        """Say where the dashboard is, and return the page to open first."""
        url = site_url()
        if settings.LOG_FORMAT == "json":
            # This output is collected and kept, so no link goes into it.
            if admin.last_login is None:
                self.tell(f"For a one-time sign-in link, run: tracedesk user link {admin}")
            self.tell(f"Tracedesk is at {url}/")
            return url
        self.stdout.write(f"Tracedesk is at {url}/ (Ctrl+C stops it)")
        # On one's own machine, this is the way back in for as long as there is no password.
        if admin.last_login is None or (is_local and not admin.has_usable_password()):
            url = create_sign_in_link(admin, url)
            self.stdout.write(f"Sign in as {admin} with this one-time link: {url}")
        self.stdout.flush()
        return url

    def _listen(self, host: str, port: int) -> Any:
        if not 0 <= port <= 65535:
            raise Refusal(f"--port: {port} is not between 0 and 65535.")
        try:
            server: Any = create_server(
                get_wsgi_application(),
                host=host,
                port=port,
                threads=THREADS,
                ident="Tracedesk",
                # waitress hangs up past this, which a browser shows as a network fault. Up to it, we explain.
                max_request_body_size=2 * settings.DATA_UPLOAD_MAX_MEMORY_SIZE,
                clear_untrusted_proxy_headers=False,  # apps.core.proxy decides whom to believe.
                connection_limit=MAX_CONNECTIONS,
                asyncore_use_poll=True,
            )
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", None) or error
            raise Refusal(f"Cannot listen on {host}:{port}: {reason}. Try another --host or --port.") from None
        name = _name_in_urls(host)
        settings.ALLOWED_HOSTS.append(name)
        remember_address(f"http://{name}:{getattr(server, 'effective_port', port)}")
        if host in EVERY_ADDRESS and not settings.PUBLIC_URL:
            self.tell("warning: other machines will be refused until TRACEDESK_URL names the address they use.")
        if settings.SECURE_SSL_REDIRECT and not settings.TRUSTED_PROXIES:
            self.tell("warning: everyone shares one sign-in throttle until TRACEDESK_PROXIES names the proxy.")
        return server


def _name_in_urls(host: str) -> str:
    if host in EVERY_ADDRESS:
        return DEFAULT_HOST
    if ":" in host:
        return f"[{host}]"
    return host


def _has_desktop() -> bool:
    """Whether there is a desktop. Without one, `webbrowser` would start a text browser in this terminal."""
    return sys.platform in ("darwin", "win32") or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))
