"""Laptop and server share one database here: local sources are the laptop's, and those with a machine the server's.

Each side looks for a session's copies only among its own sources, as it would in a database of its own.
"""

import io

import httpx
import pytest
import zstandard
from django.core.management import call_command

from apps.accounts.credentials import create_token
from apps.ingest import copies
from apps.push.client import link
from apps.sources.models import Source
from tests.support.client import Client


class Laptop:
    def __init__(self):
        self.bodies, self.addresses, self.pauses = [], [], []
        self.interfere = lambda request, forward: forward()

    def answer(self, request):
        def forward():
            self.addresses.append(request.url.path)
            if request.content:
                self.bodies.append(zstandard.decompress(request.content))
            headers = {name: value for name, value in request.headers.items() if name.startswith(("auth", "tracedesk"))}
            response = Client(enforce_csrf_checks=True).generic(
                request.method, request.url.path, request.content, headers=headers
            )
            return httpx.Response(response.status_code, content=response.content)

        return self.interfere(request, forward)

    def push(self, *options):
        """Push every project, but for those that are made private."""
        return self.push_chosen("--share-all", *options)

    def push_chosen(self, *options, machine="laptop"):
        return self.run("push", "http://127.0.0.1", f"--machine={machine}", *options)

    def run(self, *arguments):
        self.bodies.clear()
        self.addresses.clear()
        output, self.warnings = io.StringIO(), io.StringIO()
        call_command(*map(str, arguments), stdout=output, stderr=self.warnings)
        return output.getvalue()

    @property
    def sent(self):
        return b"\n".join(self.bodies).decode()

    @property
    def copy(self):
        return Source.objects.get(machine="laptop")


@pytest.fixture
def laptop(reviewer, monkeypatch):
    laptop, client = Laptop(), httpx.Client
    monkeypatch.setenv("TRACEDESK_TOKEN", create_token(reviewer))
    monkeypatch.setattr(httpx, "Client", lambda **given: client(**given, transport=httpx.MockTransport(laptop.answer)))
    monkeypatch.setattr(link, "time", type("Clock", (), {"sleep": laptop.pauses.append}))
    beside = copies.sources_beside
    monkeypatch.setattr(copies, "sources_beside", lambda source: _on_the_side_of(source, beside(source)))
    return laptop


def _on_the_side_of(source, sources):
    return sources.exclude(machine="") if source.machine else sources.filter(machine="")
