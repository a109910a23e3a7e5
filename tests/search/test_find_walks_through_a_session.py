from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support.stores import import_store


@pytest.fixture
def session(write, tmp_path, db):
    transcript = write("s").prompt("a quota").reply("nothing").call("Bash", {"command": "ls"}, "getQuotaWindow")
    transcript.reply("quota → window")
    write("other").prompt("quota")
    return import_store(tmp_path).sessions.get(native_id="s")


def test_matching_steps_come_in_order(session, api):
    expected = {"quota": [1, 3, 4], "quota window": [3, 4], "quota -window": [1], "→": [4], "tool:bash": [3], "": []}
    for query, positions in {**expected, '"a quota"': [1], "nothing window": [2, 3, 4], "absent": []}.items():
        items = api.items(f"/sessions/{session.pk}/find", q=query, limit=2)
        assert [item["position"] for item in items] == positions, query
    assert api.get(f"/sessions/{session.pk}/find", q="nothing window")["apart"]


def test_the_form_goes_to_the_next_match_and_wraps_round(session, signed_in):
    keys = list(session.steps.values_list("key", flat=True))
    for current, following in (("", keys[0]), (keys[1], keys[2]), (keys[3], keys[0])):
        response = signed_in.get(f"/sessions/{session.pk}/find/", {"q": "quota", "step": current, "queue": "7"})
        assert parse_qs(urlsplit(response.url).query) == {"step": [following], "q": ["quota"], "queue": ["7"]}
    assert "No step matches" in signed_in.get(f"/sessions/{session.pk}/find/?q=absent", follow=True).text
