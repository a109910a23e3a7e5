import re

import pytest
from playwright.sync_api import expect

from tests.formats.tinyagents.writer import line, write_lines
from tests.support.stores import import_store


def test_the_list_says_when_a_session_is_dated_by_its_file(chat, imported, sample, signed_in):
    chat.prompt("Go")
    imported()
    assert "dated by its file" not in signed_in.get("/").text

    undated = import_store(sample("tinyagents/typical")).sessions.filter(ended_at=None).count()

    page = signed_in.get("/").text
    assert page.count("dated by its file") == page.count("~<time") == undated > 0


def test_a_graphs_interrupt_is_in_view_with_its_payload(tmp_path, signed_in):
    pause = {"node": "approve", "payload": {"question": "Refund?"}}
    write_lines(tmp_path / "t.jsonl", line("c1", {}, interrupts=[pause]))
    session = import_store(tmp_path).sessions.get()
    step = session.steps.get(status="interrupted")

    page = signed_in.get(session.get_absolute_url()).text

    shown = re.search(rf'id="step-{step.pk}".*?class="step-actions"', page, re.DOTALL)[0]
    assert 'class="remark"' in shown
    assert "question: Refund?" in shown


@pytest.mark.browser
def test_steps_that_arrive_join_the_fold_before_them(visit, admin, chat, imported):
    chat.prompt("Go").call("Read", {"file_path": "a.py"}).call("Read", {"file_path": "b.py"}, None, call_id="b")
    page = visit(admin, imported().get_absolute_url())
    chat.result("b", "ok")
    imported()
    page.get_by_text("Read 2 files").click()

    chat.call("Read", {"file_path": "c.py"}).reply("Done")
    imported()

    expect(page.locator(".fold[open] > summary")).to_contain_text("Read 3 files")
    assert [page.locator(each).count() for each in (".fold", ".fold > .step", ".step")] == [1, 3, 5]


def test_the_wide_shape_of_a_short_session_fills_its_width(chat, imported, signed_in):
    chat.prompt("One").reply("Two").prompt("Three").reply("Four")

    assert '<rect class="reach" x="75.000%" width="25.000%"' in signed_in.get(imported().get_absolute_url()).text
