from datetime import UTC, datetime, timedelta

import pytest
from django.template.loader import render_to_string
from django.utils import timezone

from apps.sessions.models import Session
from apps.usage.explanation import LOOK_BACK
from tests.formats.claude_code.writer import Transcript
from tests.support.stores import import_store

UNCACHED = {"input_tokens": 0, "cache_creation_input_tokens": 800_000, "output_tokens": 0}  # $1.


def write_loop(store, start):
    session = Transcript(store, "loop", start=start, model="claude-haiku-4-5").prompt("Get CI green")
    for _ in range(18):
        session.call("Bash", {"command": "make ci"}, "No rule", failed=True, usage=UNCACHED)


def notice(rf, user):
    request = rf.get("/")
    request.user = user
    return " ".join(render_to_string("usage/slots/sessions_notice.html", request=request).split())


@pytest.fixture
def yesterday():
    return timezone.now().replace(hour=9) - timedelta(days=1)


def test_the_explanation_names_the_session_the_token_class_and_the_loop(api, signed_in, store, spend):
    for day, dollars in zip((1, 2, 4, 5, 7, 8, 9, 10), (50, 1, 1, 1, 2, 3, 3, 3), strict=True):
        spend(f"s{day}", f"2026-09-{day:02}T09:00", dollars)
    spend("small", "2026-09-12T08:00", 2)
    write_loop(store, datetime(2026, 9, 12, 9, tzinfo=UTC))
    import_store(store)

    day = api.get("/usage/days/2026-09-12")

    assert (day["usual_cost_microdollars"], day["usual_days"], day["unusual"]) == (2_000_000, 7, True)
    assert [(each["title"], each["share"]) for each in day["sessions"]] == [("Get CI green", 0.9), ("Task small", 0.1)]
    reasons = [reason["text"] for reason in day["sessions"][0]["reasons"]]
    assert (reasons[0], reasons[-1]) == ("no cache reads in 18 requests", "same Bash call failed 18×")
    assert list(Session.objects.filter(no_cache_reads=True).values_list("native_id", flat=True)) == ["loop"]
    page = signed_in.get("/usage/?day=2026-09-12")
    assert "$18.00 above the median of the 7 active days before" in page.text
    assert [part.label for part in page.context["explanation"].parts] == ["Cache write", "Output"]
    assert "has no model requests" in signed_in.get("/usage/?day=2026-09-03").text


def test_an_unusual_day_gets_a_notice(rf, admin, store, spend, yesterday):
    for back in (1, 2, 3):
        spend(f"s{back}", yesterday - timedelta(days=back), 2)
    spend("small", yesterday, 2)
    write_loop(store, yesterday)
    import_store(store)

    assert "Yesterday cost ~$20.00, 10× a usual day. One session made 90% of it." in notice(rf, admin)


def test_a_usual_day_gets_a_notice_only_when_it_passes_the_budget(
    rf, api, admin, signed_in, store, spend, yesterday, django_assert_max_num_queries
):
    for back in range(4):
        spend(f"s{back}", yesterday - timedelta(days=back), 4)
    import_store(store)
    with django_assert_max_num_queries(4):
        assert notice(rf, admin) == ""

    signed_in.post("/usage/budget/", {"daily": "2.50"})
    assert api.get("/budget") == {"daily_microdollars": 2_500_000}
    assert "Yesterday cost ~$4.00, $1.50 over the budget." in notice(rf, admin)
    assert "Budget $2.50 a day" in signed_in.get("/usage/").text
    assert "Budget $2.50 a day" not in signed_in.get("/usage/?project=shop").text

    api.call("PUT", "/budget", {"daily_microdollars": None})
    assert notice(rf, admin) == ""


def test_a_wrong_clock_does_not_push_the_real_days_off_the_chart(signed_in, store, spend):
    for name, moment in (("old", "1970-01-02T00:00"), ("real", "2025-09-01T09:00"), ("late", "9998-01-01T00:00")):
        spend(name, moment, 1)
    import_store(store)

    for query in ("", "?from=1970-01-01&to=9998-12-31"):
        chart = signed_in.get(f"/usage/{query}").context["chart"]
        assert [str(bar.day) for bar in chart.bars if bar.segments] == ["2025-09-01"]
        assert chart.is_cut


def test_recorded_money_has_no_tilde_beside_estimated_money(signed_in, sample):
    import_store(sample("tinycortex/typical"))
    import_store(sample("claude-code/traps"))

    for by in ("kind", "class"):
        chart = signed_in.get("/usage/", {"by": by, "from": ""}).context["chart"]
        totals = [series.total for series in chart.labels.series]
        assert len([total for total in totals if total.startswith("$")]) == 1 < len(totals), totals


def test_a_day_after_a_long_pause_says_how_far_back_it_was_compared(signed_in, store, spend):
    spend("winter", "2026-01-05T09:00", 1)
    spend("summer", "2026-07-05T09:00", 9)
    import_store(store)

    page = signed_in.get("/usage/", {"from": "", "to": "", "day": "2026-07-05"}).text

    assert f"none of the {LOOK_BACK.days} before it has a cost" in page


def test_a_chart_of_many_months_across_a_new_year_names_the_years(signed_in, store, spend):
    spend("autumn", "2025-09-01T09:00", 1)
    spend("spring", "2026-04-01T09:00", 1)
    import_store(store)

    page = signed_in.get("/usage/", {"from": "2025-09-01", "to": "2026-04-01"}).text

    assert ">Oct 2025</text>" in page
    assert ">Feb 2026</text>" in page
