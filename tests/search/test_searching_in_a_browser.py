import pytest
from playwright.sync_api import expect

from apps.sync.watcher import Watcher
from tests.support.browser import assert_accessible
from tests.support.stores import import_store

pytestmark = pytest.mark.browser


def test_a_typed_query_opens_its_step_and_an_appended_line_arrives(visit, admin, write, tmp_path):
    transcript = write("s").prompt("Fix the build")
    transcript.call("Bash", {"command": "make"}, "<b>noise</b>\n" * 60 + "at flushGazelleRows\n" + "noise\n" * 60)
    transcript.reply("The gazelle is fixed.")
    import_store(tmp_path)
    page = visit(admin, "/search/")
    assert_accessible(page)

    page.keyboard.type("zelle tool:bash")
    expect(page.get_by_role("link", name="Remove tool bash")).to_be_visible()
    expect(page.locator(".hit mark")).to_have_text(["zelle"])
    expect(page.locator(".hit")).to_contain_text(["<b>noise</b>"])
    assert_accessible(page)
    page.get_by_role("link", name="Remove tool bash").click()
    expect(page.locator(".hit")).to_have_count(2)

    page.get_by_role("link", name="Bash output").click()
    expect(page.locator(".lit mark").first).to_be_in_viewport()
    expect(page.locator("#found")).to_contain_text("1 of 2")
    page.keyboard.press("n")
    expect(page.locator(".lit")).to_contain_text("The gazelle is fixed.")
    with Watcher():
        transcript.reply("A quokka arrived.")
        expect(page.locator("#transcript")).to_contain_text("A quokka arrived.", timeout=20_000)

    page.keyboard.press("f")
    page.get_by_label("Find in this session").fill("uokk")
    expect(page.locator(".find-list .hit")).to_contain_text(["A quokka arrived."])
    assert_accessible(page)
    page.locator(".find-list .hit").click()
    expect(page.locator(".lit")).to_contain_text("A quokka arrived.")


def test_back_restores_the_query_and_the_place(visit, admin, write, tmp_path):
    for number in range(15):
        write(f"s{number}").prompt(f"Task {number}").reply("a walrus")
    import_store(tmp_path)
    page = visit(admin, "/")
    page.keyboard.press("/")
    page.keyboard.type("wa\n")
    page.wait_for_url("**/search/?q=wa")
    page.get_by_label("Search everything").fill("walrus")
    page.wait_for_url("**/search/?q=walrus")

    page.locator(".hit").last.click()
    expect(page.locator(".lit")).to_be_visible()
    page.go_back()
    expect(page.get_by_label("Search everything")).to_have_value("walrus")
    expect(page.locator(".hit").last).to_be_in_viewport()
    expect(page.locator(".hit").first).not_to_be_in_viewport()
