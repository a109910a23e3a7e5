import json
import shutil

import pytest

from apps.sync.run import sync_source
from tests.support.stores import append, import_store

pytestmark = pytest.mark.django_db

META = json.dumps({"agent": "crab", "created_by": "user", "created_at": "2026-05-01T10:00:00+00:00"})
DONE = json.dumps({"event": "done", "model": "m", "stop_reason": "text_response", "ts": "2026-05-01T10:00:09+00:00"})
DAMAGE = "{not json"


def said(*texts):
    return [json.dumps({"role": "user", "content": text}) for text in texts]


@pytest.fixture(params=["folder", "log"])
def write(request, tmp_path):
    def write_session(*records):
        shutil.rmtree(tmp_path / "sessions", ignore_errors=True)
        if request.param == "log":
            append(tmp_path / "sessions/crab_user_1.jsonl", "".join(f"{line}\n" for line in (META, *records)))
        else:
            for number, record in enumerate((META, *records)):
                append(tmp_path / "sessions/crab_user_1" / (f"step-{number:06}" if number else "meta"), record)
        return tmp_path

    return write_session


def sessions_after_sync(source):
    sync_source(source)
    return [[(step.summary, step.gone) for step in each.steps] for each in source.sessions.order_by("pk")]


def test_a_new_session_with_a_damaged_step_does_not_merge_into_the_old_one(write):
    source = import_store(write(*said("One", "Two")))

    write(*said("Other"), DAMAGE)

    assert sessions_after_sync(source) == [[("One", False), ("Two", False)], [("Other", False)]]


def test_a_step_that_is_damaged_and_then_repaired_stays_in_its_session(write):
    source = import_store(write(*said("One", "Two", "Three")))

    write(*said("One"), DAMAGE, *said("Three"))
    assert sessions_after_sync(source) == [[("One", False), ("Two", True), ("Three", False)]]

    write(*said("One", "Two", "Three"))
    assert sessions_after_sync(source) == [[("One", False), ("Two", False), ("Three", False)]]


def test_damage_to_the_first_of_two_equal_steps_makes_no_new_session(write):
    source = import_store(write(*said("Go on", "Go on")))

    write(DAMAGE, *said("Go on"))

    assert len(sessions_after_sync(source)) == 1


def test_a_session_that_lost_a_step_but_kept_a_run_is_not_counted_twice(write):
    source = import_store(write(*said("One"), DONE, *said("Two")))

    write(*said("One"), DONE)

    assert sessions_after_sync(source) == [[("One", False), ("Two", True)]]
