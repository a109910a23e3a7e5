"""A chat server on loopback, for the webhook to call."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from apps.reviews.webhook_sender import send_deliveries


class Chat(BaseHTTPRequestHandler):
    """Answers with each of `server.statuses` in turn, then 200. A status of None is never answered."""

    def do_POST(self):
        self.server.texts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["text"])
        status = self.server.statuses.pop(0) if self.server.statuses else 200
        if status is None:
            self.server.closing.wait()
            return
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        if self.server.retry_after:
            self.send_header("Retry-After", self.server.retry_after)
        self.end_headers()

    def log_message(self, *args):
        pass


@contextmanager
def receiving():
    """The server, with its address as `url` and what it was sent as `texts`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Chat) as server:
        server.texts, server.statuses, server.closing = [], [], threading.Event()
        server.retry_after = None
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()


def wait_for_deliveries():
    send_deliveries.run_due()
