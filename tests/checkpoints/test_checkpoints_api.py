import pytest

from tests.formats.tinyagents.writer import chain, line, write_lines
from tests.support.api import Api
from tests.support.stores import import_store

pytestmark = pytest.mark.django_db


def route_of(root, *lines, **settings):
    write_lines(root / "t.jsonl", *lines)
    return f"/sessions/{import_store(root, **settings).sessions.get().pk}/checkpoints"


def test_checkpoints_are_listed_in_order_with_their_lineage(api, tmp_path):
    route = route_of(tmp_path, *chain(3), line("orphan", 0, "absent", namespace=["inner"]))

    items = api.items(route, limit=3)

    assert [item["checkpoint_id"] for item in items] == ["c1", "c2", "c3", "orphan"]
    assert [item["parent_key"] for item in items] == [None, items[0]["key"], items[1]["key"], None]
    assert (items[3]["parent_checkpoint_id"], items[3]["namespace"]) == ("absent", ["inner"])
    assert "state" not in items[0]


def test_a_key_names_one_checkpoint_and_an_id_the_last_that_has_it(api, tmp_path):
    route = route_of(tmp_path, line("c", {"n": 1}), line("c", {"n": 2, "password": "hunter2-hunter2"}, run="run-2"))

    assert api.get(f"{route}/{api.items(route)[0]['key']}")["state"] == {"n": 1}
    assert api.get(f"{route}/c")["state"] == {"n": 2, "password": "[masked]"}
    assert api.call("GET", f"{route}/absent%00").status_code == 404


def test_the_diff_is_against_the_parent_or_any_other(api, tmp_path):
    route = route_of(tmp_path, line("a", {"n": 1, "k": 0}), line("b", {"n": 2, "k": 0}, "a"), line("c", {"k": 0}, "a"))

    def changes(**query):
        return [tuple(change.values()) for change in api.get(f"{route}/c/diff", **query)["changes"]]

    assert changes() == [("n", "removed", 1, None)]
    assert changes(against="b") == [("n", "removed", 2, None)]
    assert api.get(f"{route}/c/diff")["unchanged_keys"] == 1


def test_a_runs_first_step_is_set_against_the_run_before_and_the_very_first_against_nothing(api, tmp_path):
    route = route_of(tmp_path, line("a", 1), line("inner", 5, namespace=["x"]), line("b", 2, run="run-2"))

    first, later = api.get(f"{route}/a/diff"), api.get(f"{route}/b/diff")

    assert (first["against"], first["changes"]) == (None, [{"path": "", "change": "added", "before": None, "after": 1}])
    assert later["against"] == first["key"]


@pytest.mark.parametrize("end", ["", "/c1", "/c1/diff"])
def test_a_private_sessions_checkpoints_are_not_there_for_others(end, admin, viewer, tmp_path):
    route = route_of(tmp_path, *chain(1), owner=admin, visibility="private")

    assert [Api(person).call("GET", route + end).status_code for person in (admin, viewer)] == [200, 404]
