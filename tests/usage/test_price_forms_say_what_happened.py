from datetime import UTC, datetime

import pytest

from apps.core.times import to_ms
from apps.ingest.run import refresh
from apps.sessions.models import Session
from apps.usage import repricing
from apps.usage.models import Price, Request
from apps.usage.prices import encoded
from apps.usage.report import daily_budget
from apps.usage.tariffs import Period, Rates, Tariff
from tests.support.forms import form_with
from tests.support.stores import import_store

PAGE = "/usage/prices/"


@pytest.fixture
def source(admin, store, spend):
    spend("s1", "2026-09-01T09:00", 1, model="large-1").reply("Again")
    return import_store(store, owner=admin)


def send(client, path, values):
    """What the page says in answer."""
    response = client.post(path, values, follow=True)
    return [str(message) for message in response.context["messages"]]


def set_price(client, model, output="10"):
    form = form_with("input", client.get(PAGE))
    return send(client, f"{PAGE}set/", {**form, "model": model, "input": "1", "output": output})


def output_rates(api):
    return {each["model"]: (each["microdollars_per_million"] or {}).get("output") for each in api.items("/prices")}


def test_a_padded_name_is_trimmed_and_the_repriced_requests_are_counted(signed_in, api, source):
    assert set_price(signed_in, " large-1\t") == ["The price of large-1 is set, and 2 requests are repriced."]
    assert output_rates(api) == {"large-1": 10_000_000}
    assert set_price(signed_in, "large-1") == ["The price of large-1 is set. That changes the cost of no request."]
    assert send(signed_in, f"{PAGE}remove/", {"model": "large-1"}) == [
        "The price of large-1 is removed, and 2 requests are left without a cost."
    ]
    rates = {"input": 1, "output": 1}
    assert api.call("PUT", "/prices", {"model": "large-1 ", "microdollars_per_million": rates}).json()["requests"] == 2
    assert api.call("PUT", "/prices", {"model": " ", "microdollars_per_million": rates}).status_code == 422


def test_a_mistyped_name_reprices_nothing_and_says_so(signed_in, source):
    assert set_price(signed_in, "lrage-1") == [
        "The price of lrage-1 is set, but no request has used this model. Did you mean large-1?"
    ]


def test_a_private_source_is_repriced_and_not_counted(signed_in, reviewer, store, spend):
    spend("s1", "2026-09-01T09:00", 1, model="large-1")
    import_store(store, owner=reviewer, visibility="private")

    assert set_price(signed_in, "large-1") == [
        "The price of large-1 is set, but no request that you can see has used this model."
    ]
    assert Session.objects.get().total_cost_microdollars == 2_000_000


@pytest.mark.parametrize("opened", [PAGE, f"{PAGE}?model=large-1"])
def test_a_price_form_left_open_does_not_undo_a_newer_price_unasked(signed_in, admin, api, source, opened):
    form = {**form_with("input", signed_in.get(opened)), "model": "large-1", "input": "1", "output": "10"}
    repricing.set_price(admin, "large-1", input=1, output=7)

    refused = signed_in.post(f"{PAGE}set/", form)

    assert "Someone has changed the price of large-1 meanwhile" in refused.text
    assert output_rates(api) == {"large-1": 7}
    signed_in.post(f"{PAGE}set/", form_with("input", refused))
    assert output_rates(api) == {"large-1": 10_000_000}


def test_remove_spares_a_price_that_was_changed_since_it_was_shown(signed_in, admin, api, source):
    repricing.set_price(admin, "large-1", input=1, output=7)
    form = {**form_with("shown", signed_in.get(PAGE)), "model": "large-1"}
    repricing.set_price(admin, "large-1", input=1, output=8)

    [said] = send(signed_in, f"{PAGE}remove/", form)

    assert said.startswith("Nothing was removed.")
    assert output_rates(api) == {"large-1": 8}


def test_a_budget_form_left_open_does_not_undo_a_newer_budget_unasked(signed_in, admin):
    repricing.set_budget(admin, 10_000_000)
    form = form_with("daily", signed_in.get(PAGE))
    repricing.set_budget(admin, 25_500_000)

    signed_in.post("/usage/budget/", form)
    refused = signed_in.post("/usage/budget/", {**form, "daily": "12"})

    assert "Someone has changed this to “25.5” meanwhile" in refused.text
    assert daily_budget() == 25_500_000
    assert send(signed_in, "/usage/budget/", form_with("daily", refused)) == ["The budget is $12.00 a day."]
    assert daily_budget() == 12_000_000


def test_a_request_with_no_time_gets_the_price_of_its_session_s_start(source):
    cut = to_ms(datetime(2026, 9, 2, tzinfo=UTC))
    tariff = Tariff([Period([Rates(0, 0, 0, 0, output=10)]), Period([Rates(0, 0, 0, 0, output=1)], from_ms=cut)])
    Price.objects.filter(model="large-1").update(listed=encoded(tariff))
    Request.objects.update(at_ms=None)

    refresh(source, [Session.objects.get()])

    assert Session.objects.get().total_cost_microdollars == 200_005 * 10
