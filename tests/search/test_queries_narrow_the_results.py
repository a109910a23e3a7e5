from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.search.query import MAX_LENGTH, parse
from apps.search.results import search
from tests.support.stores import import_store


@pytest.fixture
def store(write, tmp_path, admin):
    tax = write("tax", cwd="/home/dev/Größe", model="claude-opus-4-1").prompt("fix the rounding").reply("invoice done")
    tax.call("Edit", {"file_path": "/home/dev/Größe/billing/tax.py", "old_string": "a", "new_string": "b"})
    ci = write("ci", start=datetime(2026, 9, 10, 9, tzinfo=UTC)).prompt("fix the flaky invoice rounding timeout")
    ci.call("Bash", {"command": "pytest"}, "timeout", failed=True).call("mcp__jira__search", {"q": "file:///etc/hosts"})
    return import_store(tmp_path, owner=admin)


def test_filters_and_exclusions_pick_sessions(store, found):
    both = ["ci", "tax"]
    expected = {
        "rounding invoice": both,
        "rounding -flaky": ["tax"],
        "rounding -flak": ["tax"],
        "-flaky": ["tax"],
        'fix -"flaky invoice"': ["tax"],
        'fix -"invoice flaky"': both,
        "fix -fix": [],
        "person:ADMIN": both,
        "person:me fix": both,
        "person:nobody": [],
        "fix -person:me": [],
        "project:GRÖSSE": ["tax"],
        "project:shop project:größe": both,
        "-project:shop": ["tax"],
        'agent:"Claude Code"': both,
        "agent:codex": [],
        "model:opus": ["tax"],
        "fix model:sonnet": ["ci"],
        "tool:bash": ["ci"],
        "tool:jira": ["ci"],
        "tool:bash timeout": ["ci"],
        "tool:bash flaky": [],
        "file:billing/tax.py": ["tax"],
        "file:tax.py rounding": ["tax"],
        "-file:tax.py": ["ci"],
        "file:%": [],
        "is:failed": ["ci"],
        "is:failed pytest": ["ci"],
        "is:failed rounding": [],
        "pytest -is:failed": [],
        "kind:reply invoice": ["tax"],
        "kind:prompt invoice": ["ci"],
        "invoice -kind:reply": ["ci"],
        "after:2026-09-10": ["ci"],
        "before:2026-09-10": ["tax"],
        "after:9999w fix": both,
        "after:0h": [],
        "file:///etc/hosts": ["ci"],
        "after:never": [],
        "is:odd": [],
        "-is:failed": ["tax"],
        "tool:jira -is:failed": ["ci"],
    }
    assert {query: found(query) for query in expected} == expected


def test_a_step_filter_picks_the_snippets(store, api):
    [item] = api.items("/search", q="timeout is:failed")
    assert [snippet["label"] for snippet in item["snippets"]] == ["Bash output"]


def test_words_in_different_steps_each_get_a_snippet(store, api):
    [item] = api.items("/search", q="rounding done")
    assert [snippet["text"] for snippet in item["snippets"]] == ["fix the rounding", "invoice done"]


def test_quotes_inside_a_phrase_need_no_escapes():
    phrases = {'"say "hi" now" x': ['say "hi" now', "x"], '"a" "b c"': ["a", "b c"], '"5" disk"': ["5", 'disk"']}
    for typed, terms in {**phrases, '"a="b" c': ['a="b', "c"], '"open end': ["open end"], '""': []}.items():
        assert [term.text for term in parse(typed).terms] == terms


ODD = ["\x00", "\ud800", "AND", "NEAR(", "fix", "tool:", "file:", "person:", "after:", "0001-01-01", "\u0301", "²"]


def test_no_input_is_an_error(store, admin):
    @settings(max_examples=120)
    @given(st.lists(st.sampled_from([*ODD, *"\"'-*^%_\\:({, \n"]) | st.text(max_size=3), max_size=8).map("".join))
    def check(typed):
        assert search(admin, parse(typed), limit=5).total in (0, 1, 2)

    check()


def test_a_query_over_the_limit_is_shortened_and_says_so(store, api):
    page = api.get("/search", q="flaky" + " " * MAX_LENGTH + "absent")
    assert (page["total"], page["shortened"]) == (1, True)
    assert api.get("/search", q=" ".join(map(str, range(100))))["shortened"]
    assert api.items("/search", q="") == []
