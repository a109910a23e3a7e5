from datetime import UTC, date, datetime, time

import pytest
from django.utils import timezone

from apps.overview.weekly_post import last_monday_due, post_overview
from apps.reviews.webhook import announce_week, set_webhook
from apps.reviews.webhook_sender import send_deliveries
from apps.sources.models import Source
from tests.overview.conftest import MONDAY, force_pushes
from tests.support.forms import form_with
from tests.support.receiver import receiving


@pytest.fixture
def chat(admin):
    with receiving() as server:
        set_webhook(server.url, by=admin)
        yield server


def switch(api, is_on):
    assert api.call("PATCH", "/webhook", {"weekly_overview": is_on}).json()["weekly_overview"] == is_on


def run_jobs():
    post_overview()
    send_deliveries.drain()


def test_it_is_off_until_switched_on_and_then_sent_once_a_week(team, chat, api):
    monday = datetime.combine(last_monday_due(timezone.now()), time(9), UTC)
    force_pushes(team.session("Tell <!channel> @here", monday=monday))
    team.sync()
    run_jobs()
    assert chat.texts == []

    for is_on in (True, True, False, True):
        switch(api, is_on)
        run_jobs()

    (text,) = chat.texts
    assert f"/overview/?from={monday.date()}&" in text
    assert "|Tell &lt;!channel&gt; @\u200bhere>" in text
    assert [each["event"] for each in api.get("/webhook")["deliveries"]] == ["overview"]


def test_each_later_week_is_sent_and_no_earlier_one(chat, api):
    switch(api, True)
    for day in (7, 14, 14, 7):
        announce_week(date(2026, 9, day))
    send_deliveries.drain()

    assert [text.partition("|")[2].partition(">")[0] for text in chat.texts] == [
        "The week of 7 Sep to 13 Sep 2026",
        "The week of 14 Sep to 20 Sep 2026",
    ]


def test_a_week_is_due_on_the_next_monday_morning():
    assert last_monday_due(datetime(2026, 9, 14, 7, 59, tzinfo=UTC)) == date(2026, 8, 31)
    assert last_monday_due(datetime(2026, 9, 14, 8, tzinfo=UTC)) == date(2026, 9, 7)


def test_it_holds_only_what_the_whole_team_may_read_when_it_is_sent(team, chat, api, admin):
    force_pushes(team.session("Release"))
    force_pushes(team.session("The merger", store="own"))
    team.sync()
    own = team.sync("own", owner=admin)
    switch(api, True)
    announce_week(MONDAY.date())

    Source.objects.filter(pk=own.pk).update(visibility="private")
    send_deliveries.drain()

    assert "Release" in chat.texts[0]
    assert "merger" not in chat.texts[0]
    assert "2 sessions" not in chat.texts[0]


def test_switching_it_off_drops_a_post_that_waits(chat, api):
    switch(api, True)
    post_overview()
    switch(api, False)
    send_deliveries.drain()
    assert chat.texts == []


def test_the_webhook_tab_has_the_switch(chat, api, signed_in):
    shown = form_with("url", signed_in.get("/review/webhook/"))["shown"]
    signed_in.post("/review/webhook/", {"shown": shown, "weekly_overview": "true"})

    assert api.get("/webhook")["weekly_overview"]
    assert "Stop the weekly post" in signed_in.get("/review/webhook/").text
