import json

import pytest

from tests.support.writable import SECRET, answer, files_of, refused_field


@pytest.fixture
def source(typical):
    return typical("tinyagents")


@pytest.fixture
def thread(api, source):
    """The route of a thread with two runs: a to b, and c to d."""
    for name, parent, run in [("a", None, "r1"), ("b", "a", "r1"), ("c", None, "r2"), ("d", "c", "r2")]:
        body = {"thread_id": "t", "checkpoint_id": name, "parent_checkpoint_id": parent, "run_id": run}
        put = answer(api.call("POST", f"/sources/{source.pk}/checkpoints", body | {"state": {"key": SECRET}}), 201)
    return f"/sessions/{put['session_id']}"


def lines(source, name="t"):
    return files_of(source)[f"{name}.jsonl"].splitlines(keepends=True)


def test_putting_a_samples_records_reproduces_its_bytes(api, source):
    for line in (original := lines(source, "ci-triage-2291")):
        answer(api.call("POST", f"/sources/{source.pk}/checkpoints", json.loads(line) | {"thread_id": "t"}), 201)

    assert lines(source) == [line.replace(b'"ci-triage-2291"', b'"t"', 1) for line in original]


def test_records_are_listed_and_read_masked(api, source, thread):
    latest = api.get(f"{thread}/thread/checkpoint")

    assert (latest["checkpoint_id"], latest["state"]) == ("d", {"key": "[masked]"})
    assert "barrier_arrivals" not in latest
    assert api.get(f"{thread}/thread/checkpoint", checkpoint_id="b", namespace="")["run_id"] == "r1"
    assert api.call("GET", f"{thread}/thread/checkpoint", namespace="sub").status_code == 404
    assert [each["checkpoint_id"] for each in api.items(f"{thread}/thread")] == list("abcd")
    assert [each["native_id"] for each in api.items(f"/sources/{source.pk}/threads")][-1] == "t"


def test_a_state_that_was_read_masked_is_written_with_its_secret(api, source, thread):
    latest = api.get(f"{thread}/thread/checkpoint")

    answer(api.call("POST", f"{thread}/thread/state", {"state": latest["state"] | {"n": 1}}), 201)
    answer(api.call("POST", f"/sources/{source.pk}/checkpoints", latest | {"checkpoint_id": "e"}), 201)

    assert [json.loads(line)["state"] for line in lines(source)[-2:]] == [{"key": SECRET, "n": 1}, {"key": SECRET}]
    assert refused_field(api.call("POST", f"{thread}/thread/state", {"state": {"key": "x [masked]"}})) == "state.key"


def test_a_copy_changes_only_the_id_and_appends_only_when_asked(api, source, thread):
    copied = [line.replace(b'"t"', b'"u"', 1) for line in lines(source)]

    assert answer(api.call("POST", f"{thread}/copy", {"native_id": "u"}), 201)["native_id"] == "u"
    assert api.call("POST", f"{thread}/copy", {"native_id": "u"}).status_code == 409
    assert lines(source, "u") == copied
    answer(api.call("POST", f"{thread}/copy", {"native_id": "u", "append": True}), 201)
    assert lines(source, "u") == copied * 2


def test_a_fork_starts_from_one_checkpoint(api, source, thread):
    answer(api.call("POST", f"{thread}/thread/fork", {"native_id": "u", "checkpoint_id": "b"}), 201)

    [record] = map(json.loads, lines(source, "u"))
    assert (record["state"], record["parent_checkpoint_id"], record["metadata"]["source"]) == (
        {"key": SECRET},
        None,
        "fork",
    )


@pytest.mark.parametrize(
    ("route", "body", "kept"),
    [
        ("delete-checkpoints", {"checkpoint_ids": ["b", "c"]}, [0, 3]),
        ("delete-checkpoints", {"run_id": "r2"}, [0, 1]),
        ("prune", {"keep_last": 1}, [2, 3]),
    ],
)
def test_a_removal_is_previewed_keeps_other_bytes_and_is_undone(api, source, thread, route, body, kept):
    before = lines(source)
    preview = answer(api.call("POST", f"{thread}/thread/{route}", body, dry_run=True), 200)
    assert (preview["count"], preview["change_id"], lines(source)) == (2, None, before)

    change = answer(api.call("POST", f"{thread}/thread/{route}", body), 200)["change_id"]
    assert lines(source) == [before[number] for number in kept]

    assert [api.call("POST", f"/changes/{change}/undo").status_code for _ in range(2)] == [200, 409]
    assert lines(source) == before


def test_deleting_a_thread_takes_its_ledger_and_leaves_an_archived_session(api, source):
    route = f"/sessions/{source.sessions.get(native_id='release-4.18').pk}"

    answer(api.call("DELETE", f"{route}/thread"), 200)

    assert list(files_of(source)) == ["ci-triage-2291.jsonl"]
    assert api.get(route)["archived"]
    assert api.call("DELETE", f"{route}/thread").status_code == 404


def test_pages_show_what_will_go_and_then_remove_just_that(signed_in, source, thread):
    def confirm(url):
        preview = signed_in.get(url).context["preview"]
        assert signed_in.post(url, {"basis": preview.basis}).status_code == 302
        return [each.checkpoint_id for each in preview.result.removed]

    assert "This checkpoint…" in signed_in.get(f"{thread}/checkpoints/").text
    assert signed_in.post(f"{thread}/thread/copy/", {"native_id": "release-4.18"}).status_code == 409
    assert signed_in.post(f"{thread}/thread/copy/", {"native_id": "u"}).status_code == 302
    newest = signed_in.get(f"{thread}/thread/delete-checkpoints/").context["choices"][0]

    assert confirm(f"{thread}/thread/prune/?keep_last=1") == ["a", "b"]
    assert confirm(f"{thread}/thread/delete-checkpoints/?key={newest.key}") == ["d"]
    assert confirm(f"{thread}/thread/delete/") == ["c"]
    assert "t.jsonl" not in files_of(source)


def test_the_dashboard_lists_a_stores_threads_with_their_actions(signed_in, viewer, source, thread):
    url = f"/sources/{source.pk}/threads/"
    page = signed_in.get(url)
    rows = {session.native_id: (count, latest) for session, latest, count in page.context["rows"]}

    assert rows.keys() == {"ci-triage-2291", "release-4.18", "t"}
    assert (rows["t"][0], rows["t"][1].checkpoint_id) == (4, "d")
    assert f"{thread}/thread/prune/" in page.text
    assert "Waiting for input" not in page.text  # release-4.18 was interrupted, and then ran to its end.
    assert all(url in signed_in.get(linking).text for linking in ("/sources/", f"{thread}/"))
    signed_in.force_login(viewer)
    assert "/thread/prune/" not in signed_in.get(url).text


def test_the_list_makes_no_query_per_thread(api, signed_in, source, same_query_count):
    def copy_threads():
        for name in ("one", "two"):
            answer(api.call("POST", f"/sessions/{source.sessions.first().pk}/copy", {"native_id": name}), 201)

    same_query_count(lambda: signed_in.get(f"/sources/{source.pk}/threads/"), copy_threads)


def test_a_put_takes_the_routes_of_completed_tasks(api, source):
    body = {"thread_id": "t", "checkpoint_id": "a", "state": {}, "completed_routes": [[{"Node": "tools"}]]}

    put = answer(api.call("POST", f"/sources/{source.pk}/checkpoints", body), 201)

    assert api.get(f"/sessions/{put['session_id']}/thread/checkpoint").items() >= body.items()
