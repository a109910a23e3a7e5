import json

import pytest

from apps.sessions.raw import other_lines
from tests.support.samples import CASES
from tests.support.stores import append, import_store

SECRET = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def test_bookkeeping_and_damaged_lines_are_shown_masked_with_their_numbers(chat, imported, signed_in):
    chat.prompt("A prompt").reply("An answer")
    append(chat.path, json.dumps({"type": "permission-mode", "mode": SECRET}) + "\n\n{damaged " + SECRET + "\n")
    chat.prompt("Another")

    response = signed_in.get(f"{imported().get_absolute_url()}raw/?show=other")

    assert [record.line for record in response.context["records"]] == [3, 5]
    assert "permission-mode" in response.text
    assert "An answer" not in response.text
    assert SECRET not in response.text


def test_the_api_gives_them_a_page_at_a_time(chat, imported, api):
    chat.prompt("A prompt")
    append(chat.path, json.dumps({"type": "permission-mode", "mode": SECRET}) + "\n{damaged\n")

    first, second = api.items(f"/sessions/{imported().pk}/other-lines", limit=1)

    assert (first["line"], json.loads(first["text"])["type"], second["line"]) == (2, "permission-mode", 3)
    assert SECRET not in first["text"]


@pytest.mark.parametrize("case", [*{case.partition("/")[0]: case for case in CASES}.values()])
def test_no_line_of_any_sessions_step_is_among_them(case, db, sample):
    sessions = list(import_store(sample(case)).sessions.all())
    cited = {(span.file_id, span.line) for each in sessions for step in each.steps for span in step.raw_spans}

    assert not cited & {(span.file_id, span.line) for each in sessions for span in other_lines(each)}
