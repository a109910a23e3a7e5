import re
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from playwright.sync_api import expect

from apps.accounts.credentials import create_sign_in_link
from apps.accounts.models import ApiToken
from apps.sources.models import Source
from tests.support.stores import import_store


def token_of(page):
    return re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', page.text)[1]


def new_chat_form(client, source):
    return {"csrfmiddlewaretoken": token_of(client.get("/chats/new/")), "source_id": source.pk, "title": "Plan"}


def plans(source):
    return source.sessions.filter(title="Plan").count()


@pytest.fixture
def chats(sample, admin):
    return import_store(sample("arc-llama/typical"), "arc-llama", writable=True)


def test_a_form_sent_twice_writes_once_and_leads_to_the_same_page(signed_in, chats):
    form = new_chat_form(signed_in, chats)

    first, second = signed_in.post("/chats/new/", form), signed_in.post("/chats/new/", form)

    assert plans(chats) == 1
    assert second.url == first.url


def test_the_same_values_in_a_form_that_was_opened_again_write_again(signed_in, chats):
    for _ in range(2):
        signed_in.post("/chats/new/", new_chat_form(signed_in, chats))

    assert plans(chats) == 2


def test_a_refused_form_can_be_sent_again(signed_in, chats):
    form = new_chat_form(signed_in, chats)
    Source.objects.update(writable=False)
    assert signed_in.post("/chats/new/", form).status_code == 403

    Source.objects.update(writable=True)
    signed_in.post("/chats/new/", form)

    assert plans(chats) == 1


def test_a_form_that_answers_with_a_secret_makes_one_and_does_not_repeat_it(signed_in):
    form = {"csrfmiddlewaretoken": token_of(signed_in.get("/account/tokens/")), "label": "script"}
    signed_in.post("/account/tokens/", form)

    again = signed_in.post("/account/tokens/", form, headers={"Referer": "/account/tokens/"}, follow=True)

    assert ApiToken.objects.count() == 1
    assert "sent twice, and done once" in again.text


def test_copies_that_arrive_together_write_once(live_server, admin, chats):
    with httpx.Client(base_url=live_server.url, trust_env=False, timeout=60) as browser:
        browser.get(create_sign_in_link(admin, live_server.url))
        form = new_chat_form(browser, chats)
        with ThreadPoolExecutor(4) as threads:
            answers = list(threads.map(lambda _: browser.post("/chats/new/", data=form), range(4)))

    assert plans(chats) == 1
    assert len({answer.headers["Location"] for answer in answers}) == 1


@pytest.mark.browser
def test_a_double_click_writes_once(visit, admin, chats):
    page = visit(admin, "/chats/new/")
    page.get_by_label("Title").fill("Plan")

    page.get_by_role("button", name="Create chat").dblclick()

    expect(page.get_by_role("heading", name="Plan")).to_be_visible()
    assert plans(chats) == 1


@pytest.mark.browser
def test_retrying_a_request_whose_answer_was_lost_writes_once(visit, admin):
    def lose_the_answer(route):
        route.fetch()
        route.fulfill(status=504)

    page = visit(admin, "/account/tokens/")
    page.route("**/account/tokens/", lose_the_answer, times=1)
    page.locator("[name=label]").fill("script")
    page.keyboard.press("Enter")

    page.get_by_role("button", name="Retry").click()

    expect(page.get_by_text("sent twice, and done once")).to_be_visible()
    assert ApiToken.objects.count() == 1
