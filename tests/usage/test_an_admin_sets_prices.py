import pytest

from apps.accounts.models import AuditEntry
from apps.sessions.models import Session
from apps.sync.run import sync_source
from apps.usage.models import Price
from apps.usage.repricing import adopt_price_list
from tests.formats.claude_code.writer import Transcript
from tests.support.api import Api
from tests.support.stores import import_store

PRICE = {"model": "acme/large-1", "microdollars_per_million": {"input": 1_000_000, "output": 10_000_000}}


@pytest.fixture
def family(db, store, spend):
    """A priced session whose subagent used a model with no price."""
    spend("s1", "2026-09-01T09:00", 3)
    child = Transcript(store, "s1", model="acme/large-1")
    child.path = child.path.parent / "s1/subagents/agent-a1.jsonl"
    child.native_id = "a1"
    child.prompt("Look", sessionId="s1", isSidechain=True)
    child.reply("Seen", usage={"input_tokens": 0, "output_tokens": 200_000}, sessionId="s1", isSidechain=True)
    return import_store(store), child


def test_an_unpriced_model_is_listed_and_not_free(api, signed_in, family):
    usage = api.get("/usage")

    assert usage["unpriced_models"] == [{"model": "acme/large-1", "tier": "", "requests": 1, "tokens": 200_000}]
    assert [group["estimated_cost_microdollars"] for group in usage["groups"]] == [3_000_000, None]
    assert Session.objects.get(is_subagent=True).unpriced_requests == 1
    assert "1 of 2 requests priced" in signed_in.get("/usage/").text


def test_a_price_reprices_history_and_what_follows_until_it_is_removed(api, family):
    source, child = family

    assert api.call("PUT", "/prices", PRICE).json()["origin"] == "admin"
    assert Session.objects.get(parent=None).total_cost_microdollars == 5_000_000
    assert api.get("/usage")["unpriced_models"] == []

    child.reply("More", usage={"input_tokens": 0, "cache_read_input_tokens": 1_000_000, "output_tokens": 0})
    sync_source(source)
    assert api.get("/usage")["totals"]["estimated_cost_microdollars"] == 6_000_000

    assert api.call("DELETE", "/prices", model="acme/large-1").status_code == 204
    assert Session.objects.get(parent=None).total_cost_microdollars == 3_000_000
    assert api.get("/usage")["totals"]["unpriced_requests"] == 2
    assert api.call("DELETE", "/prices", model="acme/large-1").status_code == 404
    assert {"price.set", "price.remove"} <= set(AuditEntry.objects.values_list("action", flat=True))


def test_the_form_overrides_a_list_price_and_keeps_bad_input(signed_in, family):
    refused = signed_in.post("/usage/prices/set/", {"model": "claude-haiku-4-5", "input": "-1", "output": "2.5"})
    assert refused.status_code == 422
    assert 'value="2.5"' in refused.text

    signed_in.post("/usage/prices/set/", {"model": "claude-haiku-4-5", "input": "0", "output": "2.5"})
    parent = Session.objects.get(parent=None)
    assert (parent.total_cost_microdollars, parent.subagent_count) == (1_500_000, 1)


def test_only_an_admin_sets_a_price_or_the_budget(reviewer, client, family):
    client.force_login(reviewer)

    assert Api(reviewer).call("PUT", "/prices", PRICE).status_code == 403
    assert Api(reviewer).call("PUT", "/budget", {"daily_microdollars": 1}).status_code == 403
    for path in ("/usage/prices/set/", "/usage/prices/remove/", "/usage/budget/"):
        assert client.post(path).status_code == 403
    assert "Set price" not in client.get("/usage/prices/").text + client.get("/usage/").text


def test_a_newer_price_list_prices_a_model_that_the_old_one_lacked(api, store, spend):
    Price.objects.create(model="claude-haiku-4-5", list_version="0.0.1")
    spend("s1", "2026-09-01T09:00", 3)
    import_store(store)
    assert Session.objects.get().total_cost_microdollars is None

    adopt_price_list()

    assert api.get("/usage")["totals"]["estimated_cost_microdollars"] == 3_000_000
    assert Session.objects.get().total_cost_microdollars == 3_000_000
