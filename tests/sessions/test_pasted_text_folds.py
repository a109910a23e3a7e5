import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

from apps.sessions.passages import folded, passages_of
from tests.support.browser import assert_accessible
from tests.support.exports import exported
from tests.support.pages import body_of, steps_in

LOG = "\n".join(f"2026-09-01T09:00:{number % 60:02} level=INFO cart={number}" for number in range(900))


@pytest.mark.parametrize(
    "pasted", [LOG, f"```text\n{LOG}\n```", LOG.replace("\n", "\r\n")], ids=["bare", "fenced", "crlf"]
)
def test_a_log_keeps_its_ends_and_the_words_around_it_stay(chat, imported, signed_in, api, pasted):
    chat.prompt(f"The deploy printed this:\n{pasted}\n\nWhy is it so slow?", uuid="p")
    session = imported()
    page = steps_in(signed_in.get(session.get_absolute_url()).text)

    assert all(text in page for text in ("printed this", "cart=0", "892 more lines", "cart=899", "Why is it so slow?"))
    assert "cart=450" not in page
    assert "cart=450" in body_of(signed_in, session, "p", whole=1)
    assert all("cart=450" in exported(api, session, each) for each in ("html", "markdown"))


def test_words_between_two_logs_stay():
    passages = passages_of(f"{LOG}\n\nand after the restart\n\n{LOG}")
    assert [passage.style for passage in passages] == ["log", "typed", "log"]


@pytest.mark.parametrize("line", ["- Keep the `cart_id` of each order.", "カートを保存して、教えて。"])
def test_a_page_of_instructions_is_not_folded(line):
    text = "\n".join([line] * 30)
    assert [(each.style, each.text) for each in map(folded, passages_of(text))] == [("typed", text)]


def test_one_endless_line_folds():
    [passage] = map(folded, passages_of('{"cart":1}' * 900))
    assert len(passage.text + passage.ending) < 1000


PIECES = ["Some plain words", "a=1 b=2", "\n", "\n\n", "\n```\n", "\n## Part\n", "x=1\n" * 20, "word " * 800, " " * 500]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_folding_loses_and_repeats_nothing(text):
    kept = "".join(each.text + each.left_out + each.ending for each in map(folded, passages_of(text)))
    assert "".join(kept.replace("`", "").split()) == "".join(text.replace("`", "").split())


@pytest.mark.browser
def test_the_rest_opens_in_place_and_a_hit_inside_is_in_view(visit, admin, chat, imported):
    chat.prompt(f"Look:\n{LOG}", uuid="p")
    url = imported().get_absolute_url()
    page = visit(admin, url)
    assert_accessible(page)
    page.get_by_role("link", name="Show all").click()
    expect(page.locator(".pasted")).to_contain_text("cart=450")

    page.goto(f"{url}?step=p&q=cart=450")
    expect(page.locator("#transcript mark")).to_be_in_viewport()
