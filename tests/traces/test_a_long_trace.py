import re
from urllib.parse import parse_qs, urlsplit

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from apps.sessions.models import Session
from tests.support.browser import assert_accessible
from tests.traces.reading import words_of


@pytest.fixture
def address(chat, imported):
    """Prompt 2 works for 30 seconds, waits an hour and works for 30 more. Prompt 3 has 130 rows."""
    chat.prompt("Look").reply("Seen").prompt("Build")
    chat.call("Bash", {"command": "make early"}, seconds=28).call("Read", {"file_path": "a.py"}, seconds=3600)
    chat.call("Bash", {"command": "make late"}, seconds=29).prompt("Many")
    for number in range(65):
        chat.call("Bash", {"command": f"echo {number}"}, call_id=f"echo{number}")
    return f"/sessions/{imported().pk}/trace/"


def unfolded(response):
    """The targets of the calls in view, by prompt."""
    waterfalls = response.context["waterfalls"]
    return {number: [span.summary for span in each.spans if span.summary] for number, each in waterfalls.items()}


def test_it_opens_as_a_list_of_prompts(address, signed_in):
    response = signed_in.get(address)
    assert unfolded(response) == {}
    assert "2 Build Working 1m 00s Model 3.0s, tools 57s Waiting 1h 00m Calls 3" in words_of(response)
    assert "Tokens by prompt" in words_of(response)


def test_a_running_session_shows_its_last_prompt(address, signed_in):
    Session.objects.update(ended_at=timezone.now())
    assert list(unfolded(signed_in.get(address))) == [3]


def test_a_zoom_keeps_the_rows_that_reach_into_it(address, signed_in):
    assert unfolded(signed_in.get(f"{address}?prompt=2")) == {2: ["make early", "a.py", "make late"]}
    assert unfolded(signed_in.get(f"{address}?prompt=2&zoom=40000-50000")) == {2: ["make late"]}
    assert unfolded(signed_in.get(f"{address}?prompt=2&zoom=99000-99001")) == {2: ["make late"]}


def test_a_link_to_a_step_opens_its_prompt_and_page_on_a_scale_that_fits(address, signed_in):
    response = signed_in.get(f"{address}?step=echo60")
    assert "echo 60" in unfolded(response)[3]
    assert "101–130 of 130 rows" in words_of(response)
    assert "Showing 30s of 2m 10s" in words_of(response)


def test_very_many_prompts_are_paged(chat, imported, signed_in):
    for number in range(1, 106):
        chat.prompt(f"Question {number}").reply("Answer")
    address = f"/sessions/{imported().pk}/trace/"
    assert "Question 101" not in signed_in.get(address).text
    assert "Question 101" in signed_in.get(f"{address}?prompts=2").text
    assert list(unfolded(signed_in.get(f"{address}?prompt=104"))) == [104]


def test_a_place_that_is_not_there_is_refused(address, signed_in):
    assert signed_in.get(f"{address}?prompt=4").status_code == 404
    for query in ("prompt=x", "prompt=2&zoom=9-1", "prompt=2&zoom=soon", "sort=best"):
        assert signed_in.get(f"{address}?{query}").status_code == 422


@pytest.mark.browser
def test_dragging_and_keys_zoom_and_back_undoes_it(visit, admin, address):
    page = visit(admin, address)
    page.locator(".prompt-row", has_text="Build").click()
    page.wait_for_url(re.compile("prompt=2"))
    bar = page.locator(".span-call", has_text="late").locator("rect").bounding_box()
    page.mouse.move(bar["x"] + bar["width"] / 2, bar["y"] + 4)
    page.mouse.down()
    page.mouse.move(bar["x"] + bar["width"], bar["y"] + 4, steps=3)
    page.mouse.up()
    page.wait_for_url(re.compile("zoom="))
    first, last = map(int, parse_qs(urlsplit(page.url).query)["zoom"][0].split("-"))
    assert (first, last) == pytest.approx((45_500, 60_000), abs=400)
    expect(page.locator("#trace-panel")).to_be_hidden()
    assert_accessible(page)

    for key, query in [("0", "prompt=2"), ("+", "zoom=15000-45000"), ("h", "zoom=0-30000"), ("J", "prompt=3")]:
        page.keyboard.press(key)
        page.wait_for_url(re.compile(f"{query}#"))
    page.go_back()
    expect(page.get_by_text("Showing 30s of 1m 00s")).to_be_visible()


@pytest.mark.browser
def test_keys_zoom_the_prompt_that_has_the_focus(visit, admin, chat, imported):
    chat.prompt("Look").reply("Seen", seconds=4).prompt("Again").reply("Seen", seconds=8)
    page = visit(admin, f"/sessions/{imported().pk}/trace/")
    page.locator("#prompt-2 a.span-row").focus()
    page.keyboard.press("+")
    page.wait_for_url(re.compile("prompt=2&zoom=2000-6000"))


@pytest.mark.browser
def test_the_scale_zooms_without_javascript(visit, admin, address):
    page = visit(admin, address, java_script_enabled=False)
    page.locator(".prompt-row", has_text="Build").click()
    page.locator(".axis .stretch").first.click()
    expect(page.get_by_text("Showing 10s of 1m 00s")).to_be_visible()
    page.get_by_role("link", name="Zoom out").click()
    expect(page.get_by_text("Showing 20s of 1m 00s")).to_be_visible()
