import json
from datetime import date

import pytest
from django.core.management import call_command

from apps.lib.errors import Invalid
from apps.sessions.models import Session
from apps.sync.run import sync_source
from apps.usage import catalogue
from apps.usage.api.usage import UsageOut
from apps.usage.models import Request
from tests.formats.claude_code.writer import Transcript
from tests.support.make_corpus import write_corpus
from tests.support.samples import CASES
from tests.support.stores import import_store


def test_a_generated_corpus_gives_the_tokens_and_calls_that_were_written(api, store):
    expected = write_corpus(store, sessions=12, seed=3, giant=0, end=date(2026, 10, 1))
    import_store(store)

    usage, tools = api.get("/usage", tz="Asia/Kathmandu"), api.items("/tools", limit=3)

    assert UsageOut.model_validate(usage).totals.requests == expected["replies"]
    assert usage["totals"]["tokens"] == expected["tokens"]
    assert {group["key"]: group["tokens"] for group in usage["groups"]} == expected["tokens_by_model"]
    assert {tool["name"]: tool["calls"] for tool in tools} == expected["calls_by_tool"]
    assert sum(tool["errors"] for tool in tools) == expected["tool_errors"]
    estimate = usage["totals"]["estimated_cost_microdollars"]
    assert sum(usage["totals"]["estimate_by_class_microdollars"].values()) == estimate
    for parts in (usage["rows"], api.items("/usage/sessions", limit=5), api.items("/sessions")):
        assert sum(part["estimated_cost_microdollars"] for part in parts) == estimate


@pytest.mark.parametrize("case", [case for case in CASES if case.endswith(("/typical", "/traps"))])
def test_every_kind_of_store_has_the_totals_of_its_sessions_and_pages_that_open(api, signed_in, sample, case):
    import_store(sample(case), case.partition("/")[0])
    sessions = list(Session.objects.all())

    totals = api.get("/usage")["totals"]

    for name in ("requests", "unpriced_requests", "recorded_cost_microdollars", "estimated_cost_microdollars"):
        assert (totals[name] or 0) == sum(getattr(session, name) or 0 for session in sessions)
    assert (totals["tokens"] or {}).get("output", 0) == sum(session.output_tokens or 0 for session in sessions)
    calls = sum(session.tool_calls for session in sessions)
    assert sum(tool["calls"] for tool in api.items("/tools")) == calls == len(api.items("/tools/calls"))
    for path in ("/usage/", "/usage/?by=class", "/usage/prices/", "/tools/", "/tools/calls/", "/files/"):
        assert signed_in.get(path).status_code == 200


def test_a_recorded_cost_is_never_estimated_as_well(api, store):
    session = Transcript(store, model="claude-haiku-4-5").prompt("Go")
    session.reply("One", usage={"input_tokens": 1_000_000, "output_tokens": 0}, costUSD=0.25)
    session.reply("Two", usage={"input_tokens": 2_000_000, "output_tokens": 0})
    import_store(store)

    totals = api.get("/usage")["totals"]

    assert (totals["recorded_cost_microdollars"], totals["estimated_cost_microdollars"]) == (250_000, 2_000_000)
    assert Session.objects.get().total_cost_microdollars == 2_250_000


def test_writes_for_an_hour_cost_more_than_writes_for_five_minutes(api, store):
    split = {"ephemeral_5m_input_tokens": 1000, "ephemeral_1h_input_tokens": 3000}
    usage = {"input_tokens": 0, "output_tokens": 0, "cache_creation_input_tokens": 4000, "cache_creation": split}
    Transcript(store, model="claude-haiku-4-5").prompt("Go").reply("Done", usage=usage)
    import_store(store)

    assert api.get("/usage")["totals"]["estimate_by_class_microdollars"]["cache_write"] == 1250 + 6000


def test_an_append_is_priced_without_the_price_list(api, store, spend, monkeypatch):
    session = spend("s1", "2026-09-01T09:00", 1)
    source = import_store(store)
    monkeypatch.delattr(catalogue, "listed_tariff")

    session.reply("More", usage={"input_tokens": 500_000, "output_tokens": 0})
    sync_source(source)

    assert api.get("/usage")["totals"]["estimated_cost_microdollars"] == 1_500_000


@pytest.mark.parametrize(
    ("zone", "moments", "days"),
    [
        ("Asia/Kolkata", ["2026-09-01T18:29", "2026-09-01T18:30"], ["2026-09-01", "2026-09-02"]),
        ("Asia/Kathmandu", ["2026-09-01T18:14", "2026-09-01T18:15"], ["2026-09-01", "2026-09-02"]),
        # A day of 25 hours, then one of 23.
        ("Europe/Berlin", ["2026-10-24T21:59", "2026-10-24T22:00"], ["2026-10-24", "2026-10-25"]),
        (
            "Europe/Berlin",
            ["2026-10-24T22:00", "2026-10-25T22:59", "2026-10-25T23:00"],
            ["2026-10-25"] * 2 + ["2026-10-26"],
        ),
        (
            "America/New_York",
            ["2026-03-08T05:00", "2026-03-09T03:59", "2026-03-09T04:00"],
            ["2026-03-08"] * 2 + ["2026-03-09"],
        ),
        ("America/Santiago", ["2026-09-06T03:59", "2026-09-06T04:00"], ["2026-09-05", "2026-09-06"]),
        ("Australia/Lord_Howe", ["2026-01-01T13:00", "2026-07-01T13:00"], ["2026-01-02", "2026-07-01"]),
    ],
)
def test_days_are_those_of_the_time_zone(api, store, spend, zone, moments, days):
    for number, moment in enumerate(moments):
        spend(f"s{number}", moment, 1)
    import_store(store)
    expected = {day: days.count(day) for day in days}

    assert {row["day"]: row["requests"] for row in api.get("/usage", tz=zone)["rows"]} == expected
    for day, requests in expected.items():
        [row] = api.get("/usage", tz=zone, to=day, **{"from": day})["rows"]
        assert (row["day"], row["requests"]) == (day, requests)


def test_requests_with_no_time_count_in_all_time_and_in_no_day(api, signed_in, sample):
    import_store(sample("tinyagents/typical"))
    count = Request.objects.count()

    all_time, dated = api.get("/usage"), api.get("/usage", **{"from": "1970-01-01"})

    assert count > 0
    assert all_time["totals"]["requests"] == count
    assert sum(row["requests"] for row in all_time["rows"] if row["day"] is None) == all_time["undated_requests"]
    assert dated["totals"]["requests"] + dated["undated_requests"] == count
    assert signed_in.get("/usage/").context["totals"].requests == count


@pytest.mark.parametrize("query", [{"tz": "Mars/Base"}, {"tz": "../x"}, {"project": "a\0"}, {"by": "colour"}])
def test_a_bad_parameter_is_refused_by_page_and_api(api, signed_in, query):
    assert api.call("GET", "/usage", **query).status_code == 422
    assert signed_in.get("/usage/", query).status_code == 422


def test_an_unknown_choice_is_refused_in_plain_words(signed_in):
    page = signed_in.get("/usage/?by=day").text
    assert ("a choice that this page does not have" in page, "Input should" in page) == (True, False)


def test_the_command_prints_the_figures_of_the_api(api, store, spend, capsys):
    spend("s1", "2026-09-01T09:00", 3)
    spend("s2", "2026-09-02T09:00", 1, model="large-1\x1b[2J")
    import_store(store)

    call_command("usage", "--json", "--tz", "UTC")
    assert json.loads(capsys.readouterr().out) == api.get("/usage")

    call_command("usage")
    printed = capsys.readouterr().out
    assert "~$3.00" in printed
    assert "1 of 2 requests priced" in printed
    assert "Unpriced: large-1" in printed
    assert "\x1b" not in printed
    with pytest.raises(Invalid, match="from"):
        call_command("usage", "--from", "soon")


@pytest.mark.parametrize("visibility", ["team", "totals"])
@pytest.mark.parametrize("by", ["model", "person", "project", "agent", "kind"])
def test_a_group_s_key_selects_exactly_its_requests(api, reviewer, sample, store, spend, by, visibility):
    spend("s1", "2026-09-01T09:00", 3)
    import_store(store)
    import_store(sample("crabtalk/typical"), owner=reviewer, visibility=visibility)

    groups = [group for group in api.get("/usage", by=by)["groups"] if group["key"] is not None]

    assert groups
    for group in groups:
        assert api.get("/usage", **{by: group["key"]})["totals"]["requests"] == group["requests"]
    if (by, visibility) == ("agent", "totals"):
        assert {group["key"] for group in groups} == {"claude-code", "crabtalk"}


def test_a_filter_whose_sessions_record_no_tokens_says_so(signed_in, store, spend):
    spend("s1", "2026-09-01T09:00", 3)
    Transcript(store, "s2", cwd="/home/dev/blog").prompt("Go")
    import_store(store)

    assert "1 session, with no tokens or cost recorded" in signed_in.get("/usage/?project=blog").text
    for query in ("project=other", "model=other"):
        assert "no tokens or cost recorded" not in signed_in.get(f"/usage/?{query}").text
