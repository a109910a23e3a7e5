import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from django.db import connection

from apps.accounts.models import AuditEntry
from apps.lib.errors import Conflict
from apps.lib.writing import Change
from apps.sources.models import Source, Write
from apps.sources.writes import MAX_ATTEMPTS
from apps.stores.editing.plans import Plan
from apps.writeback.operation import Operation
from tests.support.api import Api
from tests.support.writable import answer, files_of

WRITERS = 20


@pytest.fixture
def source(typical):
    return typical("arc-llama")


def rename(api, source, title):
    answer(api.call("PATCH", f"/chats/{source.sessions.earliest('pk').pk}", {"title": title}), 200)
    return api.items(f"/sources/{source.pk}/changes")[0]["id"]


def test_changes_are_undone_newest_first(api, source):
    before = files_of(source)
    first, second = rename(api, source, "One"), rename(api, source, "Two")

    assert [api.call("POST", f"/changes/{each}/undo").status_code for each in (first, second, first)] == [409, 200, 200]
    assert files_of(source) == before
    change = api.get(f"/changes/{first}")
    assert (change["action"], change["author"], change["files"][0]["effect"]) == ("chat.rename", "admin", "changed")
    assert change["undone_at"]


def test_the_page_undoes_a_change_for_those_who_may_write(api, client, source, admin, viewer):
    before, url = files_of(source), f"/sources/changes/{rename(api, source, 'One')}/"
    client.force_login(viewer)
    assert "Undo this change" not in client.get(url).text
    assert client.post(url).status_code == 403

    client.force_login(admin)
    assert "Undo this change" in client.get(url).text
    page = client.post(url, follow=True).text
    assert ("Undone" in page, "Redo it…" in page, "Undo…" in page) == (True, True, False)
    assert files_of(source) == before


def test_changes_to_configs_and_hidden_sources_are_not_found(api, source, admin, reviewer):
    change = rename(api, source, "One")
    config = Write.objects.create(source=source, author=admin, action="config.save", target="a", changes=b"")
    assert [each["id"] for each in api.items(f"/sources/{source.pk}/changes")] == [change]
    assert api.call("POST", f"/changes/{config.pk}/undo").status_code == 404

    Source.objects.update(owner=reviewer, visibility="totals")
    assert {
        api.call("GET", route).status_code for route in (f"/changes/{change}", f"/sources/{source.pk}/changes")
    } == {404}


def test_the_list_makes_no_query_per_change(api, signed_in, source, same_query_count):
    rename(api, source, "One")

    same_query_count(lambda: signed_in.get(f"/sources/{source.pk}/changes/"), lambda: rename(api, source, "Two"))


def test_a_changes_page_leads_to_its_session(api, signed_in, source):
    chat = source.sessions.first()
    change_id = api.call("PATCH", f"/chats/{chat.pk}", {"title": "Other"}).json()["change_id"]

    assert f'href="{chat.get_absolute_url()}"' in signed_in.get(f"/sources/changes/{change_id}/").text


def racing(source, losses):
    """An operation whose file name the agent takes first, so many times."""

    def plan():
        number = len(list(source.root.glob("turn-*")))
        if number < losses:
            (source.root / f"turn-{number}").write_text("The agent's")
        return Plan([Change(f"turn-{number}", None, b"Ours")], number)

    return Operation(source, "turn.record", "t", plan)


def test_a_lost_race_with_the_agent_is_planned_again(source, admin):
    assert racing(source, 2).run(admin).result == 2
    assert [files_of(source)[f"turn-{number}"] for number in range(3)] == [b"The agent's", b"The agent's", b"Ours"]


def test_planning_again_has_an_end(source, admin):
    with pytest.raises(Conflict):
        racing(source, 1000).run(admin)

    assert (len(list(source.root.glob("turn-*"))), Write.objects.count()) == (MAX_ATTEMPTS, 0)


def all_at_once(user, route, bodies):
    def post(api, body):
        with closing(connection):
            return answer(api.call("POST", route, body), 201)

    with ThreadPoolExecutor(WRITERS) as pool:
        return list(pool.map(post, [Api(user) for _ in bodies], bodies))


def test_twenty_writers_to_one_tinycortex_session_lose_nothing(transactional_db, api, admin, typical):
    source = typical("tinycortex")
    route = f"/sources/{source.pk}/turns"

    turns = all_at_once(admin, route, [{"native_id": "s", "role": "user", "content": f"{n}"} for n in range(WRITERS)])

    assert sorted(turn["seq"] for turn in turns) == list(range(WRITERS))
    assert {t["seq"]: t["content"] for t in api.items(route, native_id="s")} == {t["seq"]: t["content"] for t in turns}
    assert source.sessions.get(native_id="s").prompts == WRITERS


def test_twenty_writers_to_one_tinyagents_thread_lose_nothing(transactional_db, admin, typical):
    source = typical("tinyagents")
    bodies = [{"thread_id": "t", "checkpoint_id": f"c{n}", "state": n} for n in range(WRITERS)]

    all_at_once(admin, f"/sources/{source.pk}/checkpoints", bodies)

    assert sorted(json.loads(line)["state"] for line in files_of(source)["t.jsonl"].splitlines()) == list(
        range(WRITERS)
    )
    assert source.sessions.get(native_id="t").checkpoint_count == WRITERS


def test_the_page_names_a_chat_and_the_audit_log_does_not(api, signed_in, source):
    rename(api, source, "Salaries")
    rename(api, source, "Salary review")

    assert "Renamed the chat “Salary review”" in signed_in.get(f"/sources/{source.pk}/changes/").text
    assert "Salar" not in str(list(AuditEntry.objects.values()))
