import json
import re

import pytest
from playwright.sync_api import expect

from apps.lib.writing import apply
from apps.stores.formats.tinyagents.operations import delete_checkpoints
from apps.sync.run import sync_source
from tests.formats.tinyagents.writer import chain, line, write_lines
from tests.support.browser import assert_accessible
from tests.support.stores import import_store


def tab_of(root, *lines, **settings):
    write_lines(root / "t.jsonl", *lines)
    source = import_store(root, **settings)
    return source, f"/sessions/{source.sessions.get().pk}/checkpoints/"


def test_the_tab_shows_only_where_there_are_checkpoints(signed_in, sample):
    for case, shown in (("tinyagents/typical", True), ("vtcode/typical", False)):
        url = import_store(sample(case)).sessions.first().get_absolute_url()

        assert (f"{url}checkpoints/" in signed_in.get(url).text) is shown
    assert "No checkpoints" in signed_in.get(f"{url}checkpoints/").text


@pytest.mark.parametrize("show", ["changes", "state", "raw"])
def test_every_view_masks_secrets_and_keeps_markup_as_text(show, signed_in, tmp_path):
    hostile = {"password": "hunter2-hunter2", "<b>": "<script>alert(1)</script>"}
    members = {
        "interrupts": [{"id": "i", "node": "<script>", "payload": hostile}, 7],
        "pending_writes": [{"node": "n", "payload": hostile}, "odd"],
        "next_nodes": ["<script>"],
    }
    _, url = tab_of(tmp_path, line("a", hostile, **members))

    text = signed_in.get(url, {"show": show}).text.partition('class="checkpoints"')[2].partition("</main>")[0]

    assert "[masked]" in text
    assert "hunter2" not in text
    assert "<script" not in text


def test_a_deleted_parent_is_drawn_gone_and_still_compared(signed_in, tmp_path):
    source, url = tab_of(tmp_path, *chain(3))
    apply(tmp_path, delete_checkpoints(tmp_path, "t", ["c2"]).changes)
    sync_source(source)

    text = signed_in.get(url).text

    assert all(part in text for part in ('class="gone"', 'class="stub"', "parent missing", "2 → 3"))
    [record] = signed_in.get(url, {"checkpoint": "c2", "show": "raw"}).context["records"]
    assert json.loads(record.text) == chain(3)[1]


def test_a_link_opens_the_page_that_holds_its_checkpoint(signed_in, tmp_path, same_query_count):
    source, url = tab_of(tmp_path, *chain(3))

    def grow():
        write_lines(tmp_path / "t.jsonl", *chain(230)[3:])
        sync_source(source)

    same_query_count(lambda: signed_in.get(url), grow)
    text = signed_in.get(url, {"checkpoint": "c5", "against": "c230"}).text

    assert "201–230 of 230 checkpoints" in text
    assert "230 → 5" in text


def test_a_private_session_and_an_unknown_checkpoint_are_not_found(signed_in, admin, viewer, tmp_path):
    _, url = tab_of(tmp_path, *chain(1), owner=admin, visibility="private")
    assert signed_in.get(url, {"checkpoint": "absent"}).status_code == 404

    signed_in.force_login(viewer)

    assert signed_in.get(url).status_code == 404


@pytest.mark.browser
def test_a_person_follows_a_rewind_and_compares_its_two_endings(visit, admin, sample):
    session = import_store(sample("tinyagents/edges")).sessions.get(native_id="rewound")
    page = visit(admin, session.get_absolute_url())
    panel = page.locator("#checkpoint")

    page.get_by_role("link", name="Checkpoints").click()
    expect(panel).to_contain_text("assistant: Second try: call it dispatch.")
    page.get_by_role("link", name="#3 agent").click()
    expect(panel).to_contain_text("assistant: First try: call it conveyor.")
    expect(page.locator("#checkpoint-3")).to_have_attribute("aria-current", "true")
    page.get_by_label("against").select_option(label="#4 agent")
    expect(panel).to_contain_text('"Second try: call it dispatch." → "First try: call it conveyor."')
    assert_accessible(page)

    panel.get_by_role("link", name="Raw").click()
    expect(panel).to_contain_text("rewound.jsonl, line 3")
    page.go_back()
    expect(page.get_by_label("against").locator("option:checked")).to_have_text("#4 agent")


def test_an_interrupt_in_the_transcript_leads_to_its_checkpoint(signed_in, tmp_path):
    paused = line("a&b c", {}, interrupts=[{"node": "approve", "payload": {"question": "Refund?"}}])
    source, tab = tab_of(tmp_path, paused)

    page = signed_in.get(source.sessions.get().get_absolute_url()).text

    [link] = set(re.findall(r'href="([^"]+)"[^>]*>Open this checkpoint<', page))
    assert link.startswith(tab)
    assert signed_in.get(link).context["checkpoint"].checkpoint_id == "a&b c"
    assert "<dt>Checkpoint</dt>" not in page


@pytest.mark.parametrize("filler", ["word " * 4000, "a line\n" * 4000], ids=["one line", "many lines"])
def test_a_value_that_changes_far_from_its_start_shows_that_change(signed_in, tmp_path, filler):
    states = [{"report": f"{filler}verdict: {verdict} {filler}"} for verdict in ("approved", "rejected")]
    _, url = tab_of(tmp_path, line("c1", states[0]), line("c2", states[1], "c1"))

    [change] = signed_in.get(url).context["changes"]

    assert re.search("approved.* → .*rejected", change.gist)
    assert re.search(r"^-.*approved.*\n\+.*rejected", change.diff, re.MULTILINE)
    assert len(change.diff) < 2000


def test_a_long_value_that_is_replaced_shows_the_start_of_both_sides(signed_in, tmp_path):
    _, url = tab_of(tmp_path, line("c1", {"log": "old\n" * 9000}), line("c2", {"log": "new\n" * 9000}, "c1"))

    [change] = signed_in.get(url).context["changes"]

    assert {"-old", "+new"} <= set(change.diff.split("\n"))
    assert change.truncated
    assert len(change.diff) < 25_000
