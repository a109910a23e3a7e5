import dataclasses
import json
import threading
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from django.core.management import call_command
from genai_prices.data import providers
from genai_prices.types import ModelPrice

from apps.accounts.models import AuditEntry
from apps.sessions.models import Session
from apps.usage import catalogue
from apps.usage.models import FetchedList
from apps.usage.repricing import adopt_price_list
from tests.support.api import Api
from tests.support.stores import import_store

NEW_MODEL = {"id": "claude-next-1", "match": {"equals": "claude-next-1"}, "prices": {"input_mtok": 1, "output_mtok": 5}}


@cache
def bundled_json():
    def plain(value):
        if isinstance(value, ModelPrice):
            return vars(value)
        if not dataclasses.is_dataclass(value):
            return str(value)
        names = [field.name for field in dataclasses.fields(value) if field.name != "extractors"]
        return {name.removesuffix("_"): getattr(value, name) for name in names}

    return json.dumps(providers, default=plain)


def list_with(*models):
    """The bundled list, with these models before Anthropic's others."""
    listed = json.loads(bundled_json())
    listed[0]["models"][:0] = models
    return json.dumps(listed)


class Files(SimpleHTTPRequestHandler):
    def log_request(self, *args):
        self.server.asked.append(self.path)

    def log_message(self, *args):
        pass


@pytest.fixture
def publisher(tmp_path, settings):
    """A server on loopback, which has the list at `publisher.file`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Files, directory=tmp_path)) as server:
        server.asked = []
        server.file = tmp_path / "data.json"
        settings.PRICES_URL = f"http://127.0.0.1:{server.server_port}/data.json"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def unpriced(db, store, spend):
    spend("s1", "2026-09-01T09:00", 3, model="claude-next-1")
    import_store(store)


def cost():
    return Session.objects.get(native_id="s1").total_cost_microdollars


def test_the_list_is_fetched_only_when_an_admin_presses_the_button(signed_in, reviewer, publisher, unpriced):
    publisher.file.write_text(list_with(NEW_MODEL))
    adopt_price_list()
    assert "Refresh list prices" in signed_in.get("/usage/prices/").text
    assert Api(reviewer).call("POST", "/prices/refresh").status_code == 403
    assert (publisher.asked, cost()) == ([], None)

    page = signed_in.post("/usage/prices/refresh/", follow=True).text

    assert "changes the cost of 1 request." in page
    assert (publisher.asked, cost()) == (["/data.json"], 3_000_000)
    assert AuditEntry.objects.get(action="price.refresh").actor.username == "admin"


def test_a_list_from_a_file_prices_later_sessions_and_leaves_tiers_that_it_lacks(api, tmp_path, store, spend):
    listed = json.loads(list_with(NEW_MODEL))
    for model in listed[0]["models"]:
        model.pop("price_variants", None)
    (tmp_path / "data.json").write_text(json.dumps({"units": {}, "providers": listed}))
    fast = {"model": "claude-opus-4-8", "tier": "fast", "microdollars_per_million": {"input": 0, "output": 0}}

    call_command("prices", "refresh", "--file", str(tmp_path / "data.json"))
    spend("s1", "2026-09-01T09:00", 3, model="claude-next-1")
    import_store(store)

    assert cost() == 3_000_000
    assert api.call("PUT", "/prices", fast).json()["web_search_microdollars"] == 10_000


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (lambda: "<html>Sign in to the network</html>", "not a price list"),
        (lambda: list_with(NEW_MODEL)[:-100], "not a price list"),
        (lambda: list_with(NEW_MODEL | {"prices": {"input_mtok": -1}}), "damaged"),
        (lambda: list_with(NEW_MODEL | {"match": {"regex": "("}}), "damaged"),
        (lambda: json.dumps(json.loads(list_with(NEW_MODEL))[:3]), "older than the one in genai-prices"),
        (lambda: "[]", "older than the one in genai-prices"),
    ],
)
def test_a_damaged_or_older_list_changes_nothing(api, publisher, unpriced, content, reason):
    publisher.file.write_text(content())

    answer = api.call("POST", "/prices/refresh")

    assert answer.status_code == 422
    assert reason in answer.json()["detail"]
    assert (FetchedList.objects.count(), cost()) == (0, None)


def test_a_failed_fetch_says_why_and_keeps_the_list_fetched_before(api, publisher, unpriced):
    publisher.file.write_text(list_with(NEW_MODEL))
    assert api.call("POST", "/prices/refresh").json()["repriced_requests"] == 1

    publisher.file.unlink()
    assert "status 404" in api.call("POST", "/prices/refresh").json()["detail"]
    publisher.shutdown()
    publisher.server_close()
    detail = api.call("POST", "/prices/refresh").json()["detail"]

    assert detail.startswith("The price list could not be fetched from 127.0.0.1. Check the network")
    assert (FetchedList.objects.count(), cost()) == (1, 3_000_000)


def test_fetching_can_be_switched_off(api, signed_in, settings):
    settings.PRICES_URL = "off"

    assert "Refresh list prices" not in signed_in.get("/usage/prices/").text
    assert "--file" in api.call("POST", "/prices/refresh").json()["detail"]


@pytest.mark.parametrize(("models", "is_kept"), [([NEW_MODEL], True), ([], False)])
def test_after_an_upgrade_a_fetched_list_stays_only_if_it_knows_more(
    api, publisher, unpriced, monkeypatch, models, is_kept
):
    publisher.file.write_text(list_with(*models))
    assert api.call("POST", "/prices/refresh").status_code == 200
    monkeypatch.setattr(catalogue, "version", lambda: "99")

    adopt_price_list()

    assert FetchedList.objects.exists() is is_kept
