import json

import pytest

from apps.stores.discovery import find_stores
from apps.sync.run import sync_source
from tests.support.stores import import_store

pytestmark = pytest.mark.django_db


def write(path, *steps, encoding="utf-8", **fields):
    path.parent.mkdir(parents=True, exist_ok=True)
    document = {"schema_version": "ATIF-v1.8", "session_id": "run", "agent": {"name": "a"}, "steps": steps, **fields}
    path.write_text(json.dumps(document, indent=2), encoding=encoding)


def step(tokens, **fields):
    return {"source": "agent", "message": f"Spent {tokens}", "metrics": {"prompt_tokens": tokens}, **fields}


def tokens_by_id(source):
    return dict(source.sessions.values_list("native_id", "input_tokens"))


def test_a_continuation_joins_its_session_without_its_copied_context(tmp_path):
    write(tmp_path / "trajectory.json", step(1), continued_trajectory_ref="trajectory.cont.json")
    write(tmp_path / "trajectory.cont.json", step(1, is_copied_context=True), step(20))

    assert tokens_by_id(import_store(tmp_path)) == {"run": 21}


def test_a_subagent_in_another_file_is_a_session_of_its_own_even_with_the_same_id(tmp_path):
    result = {"source_call_id": "c1", "subagent_trajectory_ref": [{"trajectory_path": "sub/helper.json"}]}
    calls = [{"tool_call_id": "c1", "function_name": "delegate", "arguments": {}}]
    write(tmp_path / "run/trajectory.json", step(1, tool_calls=calls, observation={"results": [result]}))
    write(tmp_path / "run/sub/helper.json", step(20))

    source = import_store(tmp_path)

    child = source.sessions.get(parent__native_id="run")
    assert tokens_by_id(source) == {"run": 1, "run (run/sub/helper.json)": 20}
    assert child.parent.steps.get(kind="call").body.content.subagent == child.native_id


def test_runs_that_share_an_id_are_kept_apart_and_a_plain_copy_counts_once(tmp_path):
    for name, tokens in (("a", 1), ("b", 20), ("c", 1)):
        write(tmp_path / name / "agent/trajectory.json", step(tokens))

    assert tokens_by_id(import_store(tmp_path)) == {"run": 1, "run (b/agent/trajectory.json)": 20}


def test_cache_writes_come_out_of_the_prompt_tokens_however_the_file_was_saved(tmp_path):
    metrics = {"prompt_tokens": "100", "cached_tokens": 60, "extra": {"cache_creation_input_tokens": 30}}
    write(tmp_path / "one.json", step(0) | {"metrics": metrics}, encoding="utf-16")

    assert import_store(tmp_path).sessions.get().tokens == {
        "input": 10,
        "cache_read": 60,
        "cache_write": 30,
        "output": 0,
    }


def test_images_are_followed_only_inside_the_imported_folder(tmp_path):
    parts = [{"type": "image", "source": {"path": path}} for path in ("in.png", "../out.png")]
    write(tmp_path / "store/one.json", {"source": "user", "message": parts})
    for path in ("store/in.png", "out.png"):
        (tmp_path / path).write_bytes(b"picture")

    content = import_store(tmp_path / "store").sessions.get().steps.get().body.content

    assert (content.images, content.text) == (1, "[Image: ../out.png]")


def test_a_torn_rewrite_keeps_the_session_and_its_problem_closes(tmp_path):
    write(tmp_path / "one.json", step(1))
    source = import_store(tmp_path)

    (tmp_path / "one.json").write_text('{"schema_ver')
    sync_source(source)
    assert (tokens_by_id(source), source.problems.get().cause) == ({"run": 1}, "not valid JSON")

    write(tmp_path / "one.json", step(1), step(20))
    sync_source(source)
    assert (tokens_by_id(source), source.problems.count()) == ({"run": 21}, 0)


def test_other_json_is_no_store_and_a_later_version_says_that_it_is_unsupported(tmp_path):
    (tmp_path / "package.json").write_text('{"schema_version": 2, "steps": []}')
    assert find_stores(tmp_path) == []

    write(tmp_path / "one.json", step(1), schema_version="ATIF-v2.0")
    assert import_store(tmp_path).problems.get().cause == "the version ATIF-v2.0 is not supported"


def test_a_file_that_was_renamed_and_written_on_is_still_one_session(tmp_path):
    write(tmp_path / "a.json", step(1))
    source = import_store(tmp_path)

    (tmp_path / "a.json").unlink()
    write(tmp_path / "renamed.json", step(1), step(20))
    sync_source(source)

    assert list(source.sessions.values_list("native_id", "input_tokens", "archived")) == [("run", 21, False)]
