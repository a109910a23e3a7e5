import json

import pytest

from apps.sessions.models import Session
from apps.usage.models import Price, Request
from apps.usage.repricing import adopt_price_list
from tests.support.stores import import_store

FAST = {"model": "claude-opus-4-8", "tier": "fast"}
RATES = {"input": 1_000_000, "output": 1_000_000}


@pytest.fixture
def served(db, tmp_path):
    """`served({"model": …, "tier": …})` imports a session with one such request of 1,000 output tokens, or several."""

    def step(number, model, day="2026-11-14", **extra):
        metrics = {"prompt_tokens": 0, "completion_tokens": 1000, "extra": {"tracedesk": extra}}
        fields = {"source": "agent", "message": "Done", "timestamp": f"{day}T09:00:00Z", "model_name": model}
        return {"step_id": number, **fields, "metrics": metrics}

    def write(*requests):
        steps = [step(number, **request) for number, request in enumerate(requests, 1)]
        trajectory = {"schema_version": "ATIF-v1.6", "session_id": "s1", "agent": {"name": "a"}, "steps": steps}
        (tmp_path / "runs").mkdir()
        (tmp_path / "runs/trajectory.json").write_text(json.dumps(trajectory))
        return import_store(tmp_path / "runs").sessions.get()

    return write


def test_only_the_fast_request_costs_double_and_the_day_says_so(api, signed_in, served):
    session = served({"model": "claude-opus-4-8", "web_searches": 3}, FAST)

    assert session.estimated_cost_microdollars == 25_000 + 30_000 + 50_000
    assert session.model_names == ["claude-opus-4-8"]
    day = api.get("/usage/days/2026-11-14")
    assert day["totals"]["estimate_by_class_microdollars"]["web_search"] == 30_000
    reasons = [reason["text"] for reason in day["sessions"][0]["reasons"]]
    assert reasons == ["1 request in fast mode, ~$0.05", "3 web searches, ~$0.03"]
    assert "Web searches" in signed_in.get("/usage/?by=class&from=2026-11-14&to=2026-11-14").text
    prices = {price["tier"]: price["microdollars_per_million"]["output"] for price in api.items("/prices")}
    assert prices == {"": 25_000_000, "fast": 50_000_000}


@pytest.mark.parametrize(
    "unknown",
    [{"model": "claude-haiku-4-5", "tier": "fast"}, {"model": "gpt-5.4", "tier": "priority", "day": "2026-04-01"}],
)
def test_a_tier_that_the_list_has_no_price_for_is_unpriced_until_an_admin_sets_one(api, served, unknown):
    served(unknown)
    service = {"model": unknown["model"], "tier": unknown["tier"]}
    assert api.get("/usage")["unpriced_models"] == [{**service, "requests": 1, "tokens": 1000}]

    api.call("PUT", "/prices", {"model": unknown["model"], "microdollars_per_million": RATES})
    assert Session.objects.get().estimated_cost_microdollars is None

    api.call("PUT", "/prices", {**service, "microdollars_per_million": RATES})
    assert Session.objects.get().estimated_cost_microdollars == 1000

    assert api.call("DELETE", "/prices", **service).status_code == 204
    assert Session.objects.get().unpriced_requests == 1


def test_searches_with_no_known_fee_are_counted_apart(api, served):
    served({"model": "glm-4.6", "web_searches": 2})

    totals = api.get("/usage")["totals"]
    assert (totals["estimated_cost_microdollars"], totals["unpriced_web_searches"]) == (2200, 2)


def test_an_admins_price_for_tokens_keeps_the_listed_search_fee(api, served):
    served({"model": "claude-opus-4-8", "web_searches": 1})

    api.call("PUT", "/prices", {"model": "claude-opus-4-8", "microdollars_per_million": RATES})

    assert Session.objects.get().estimated_cost_microdollars == 1000 + 10_000


def test_history_is_repriced_at_each_requests_own_tier(served):
    served({"model": "claude-opus-4-8", "web_searches": 1}, FAST)
    Price.objects.update(listed="", list_version="0.4.0")
    Request.objects.update(estimated_cost_microdollars=None)

    adopt_price_list()

    assert list(Request.objects.order_by("pk").values_list("estimated_cost_microdollars", flat=True)) == [
        35_000,
        50_000,
    ]
