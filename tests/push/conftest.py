"""Laptop and server share one database here: local sources are the laptop's, and those with a machine the server's."""

import io

import httpx
import pytest
import zstandard
from django.core.management import call_command

from apps.accounts.credentials import create_token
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
            headers = {name: request.headers[name] for name in ("Authorization", "Tracedesk-Push")}
            response = Client(enforce_csrf_checks=True).generic(
                request.method, request.url.path, request.content, headers=headers
            )
            return httpx.Response(response.status_code, content=response.content)

        return self.interfere(request, forward)

    def push(self, *options):
        self.bodies.clear()
        self.addresses.clear()
        output, self.warnings = io.StringIO(), io.StringIO()
        call_command("push", "http://127.0.0.1", "--machine=laptop", *options, stdout=output, stderr=self.warnings)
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
    return laptop
