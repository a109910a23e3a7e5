import shutil

import httpx
import pytest

from apps.accounts.credentials import create_token
from apps.lib.errors import Refusal
from apps.purge.removal import purge_session
from apps.push.client import sessions
from apps.push.models import Identity
from apps.search import index
from apps.sources.models import Source
from tests.formats.claude_code.writer import Transcript
from tests.formats.crabtalk.writer import write_run
from tests.support.api import Api
from tests.support.pushing import figures, mirrored
from tests.support.samples import CASES
from tests.support.stores import import_store


@pytest.mark.parametrize("case", CASES)
def test_every_sample_arrives_as_it_is_and_keeps_its_figures_as_totals(case, sample, laptop, reviewer):
    source = import_store(sample(case), case.partition("/")[0], owner=reviewer)

    laptop.push()
    assert mirrored(laptop.copy) == mirrored(source)
    assert "up to date" in laptop.push()

    Source.objects.filter(pk=source.pk).update(visibility="totals")
    laptop.push()
    assert figures(laptop.copy) == figures(source)


def test_a_pushed_session_is_its_senders_and_can_be_found(store, laptop, reviewer, viewer):
    Transcript(store).prompt("rotate the key sk-ant-api03-" + "a1B2" * 20).reply("done")
    source = import_store(store)

    assert "sent 1 session" in laptop.push()

    assert "a1B2a1B2" not in laptop.sent
    assert (laptop.copy.owner, laptop.copy.path, laptop.copy.writable) == (reviewer, source.path, False)
    found = {item["session_id"] for item in Api(viewer).items("/search", q="rotate")}
    assert laptop.copy.sessions.get().pk in found
    assert index.check() == []


def test_only_what_changed_is_sent_again(store, laptop):
    Transcript(store, "quiet").prompt("an idle one")
    busy = Transcript(store).prompt("the first prompt").call("Bash", {"command": "make"}, None, call_id="c1")
    source = import_store(store)
    laptop.push()
    busy.result("c1", "built").prompt("the second prompt")

    laptop.push()

    assert [text in laptop.sent for text in ("idle", "first prompt", "built", "second")] == [False, False, True, True]
    assert mirrored(laptop.copy) == mirrored(source)


@pytest.mark.parametrize("pushed_before", [True, False])
def test_steps_and_sessions_that_the_store_dropped_arrive_as_such(store, laptop, pushed_before):
    trimmed = Transcript(store).prompt("kept").call("Bash", {"command": "dropped"}).prompt("kept too")
    deleted = Transcript(store, "s2").prompt("archived")
    source = import_store(store)
    if pushed_before:
        laptop.push()
    lines = trimmed.path.read_text().splitlines(keepends=True)
    trimmed.path.write_text(lines[0] + lines[3])
    deleted.path.unlink()

    laptop.push()

    assert list(laptop.copy.sessions.get(native_id="s1").steps.values_list("gone", flat=True)) == [False, True, False]
    assert laptop.copy.sessions.get(native_id="s2").archived
    assert mirrored(laptop.copy) == mirrored(source)


def test_a_forks_history_counts_once_and_passes_to_it_when_the_original_is_purged(store, laptop, reviewer):
    original = Transcript(store).prompt("start").reply("one")
    fork = Transcript(store, "s2", start=original.now)
    fork.path.write_text(original.path.read_text().replace('"s1"', '"s2"'))
    fork.last_uuid = original.last_uuid
    fork.prompt("go on").reply("two")
    source = import_store(store)
    laptop.push()
    assert mirrored(laptop.copy) == mirrored(source)
    assert sorted(laptop.copy.sessions.values_list("requests", flat=True)) == [1, 1]

    purge_session(laptop.copy.sessions.get(native_id="s1"), by=reviewer)

    assert laptop.copy.sessions.get().requests == 2


@pytest.mark.parametrize("pushed_before", [True, False])
def test_two_sessions_that_had_one_id_stay_two(sample, laptop, pushed_before):
    root = sample("crabtalk/typical")
    source = import_store(root)
    if pushed_before:
        laptop.push()
    shutil.rmtree(root / "sessions" / "crab_user_1")
    shutil.copytree(root / "sessions" / "crab_user_2", root / "sessions" / "crab_user_1")

    laptop.push()

    columns = ("native_id", "replaced", "archived", "step_count")
    assert source.sessions.filter(replaced=True).count() == 1
    assert sorted(laptop.copy.sessions.values_list(*columns)) == sorted(source.sessions.values_list(*columns))


def test_a_huge_session_goes_in_pieces_and_resumes_after_the_last_that_arrived(store, laptop, monkeypatch):
    monkeypatch.setattr(sessions, "PIECE_BYTES", 3000)
    transcript = Transcript(store).prompt("go")
    for number in range(10):
        transcript.call("Bash", {"command": "ls"}, f"output-{number} " * 100)
    source = import_store(store)

    def fail_after_two_pieces(request, forward):
        if len(laptop.bodies) > 2:
            raise httpx.ConnectError("Connection refused")
        return forward()

    laptop.interfere = fail_after_two_pieces
    with pytest.raises(Refusal, match=r"does not answer \(Connection refused\). Push again"):
        laptop.push()
    assert 0 < laptop.copy.sessions.get().step_count < 11
    assert laptop.pauses == sorted(laptop.pauses)
    assert laptop.pauses[-1] > 20 * laptop.pauses[0]

    laptop.interfere = lambda request, forward: forward()
    laptop.push()

    assert ("output-0" in laptop.sent, "output-9" in laptop.sent) == (False, True)
    assert mirrored(laptop.copy) == mirrored(source)


def test_a_request_whose_answer_was_lost_is_repeated_and_nothing_doubles(sample, laptop, monkeypatch):
    monkeypatch.setattr(sessions, "PIECE_BYTES", 2000)
    source = import_store(sample("tinyagents/typical"))

    def lose_every_other_answer(request, forward):
        response = forward()
        return httpx.Response(502) if len(laptop.addresses) % 2 else response

    laptop.interfere = lose_every_other_answer
    laptop.push()

    assert mirrored(laptop.copy) == mirrored(source)


def test_a_dry_run_says_what_would_go_and_sends_nothing(store, laptop):
    Transcript(store).prompt("hello")
    import_store(store)

    assert "would send 1 session" in laptop.push("--dry-run")
    assert laptop.bodies == []
    assert not Source.objects.exclude(machine="").exists()


def test_configs_arrive_masked_with_their_history_and_cannot_be_changed(store, laptop, api):
    Transcript(store).prompt("hello")
    agent = store / "agents" / "tester.md"
    agent.parent.mkdir()
    agent.write_text("---\nname: tester\ndescription: Runs tests\n---\nUse sk-ant-api03-" + "a1B2" * 20)
    source = import_store(store)
    laptop.push()
    assert "a1B2a1B2" not in laptop.sent
    assert source.config_entries.get().digest not in laptop.sent
    agent.write_text("---\nname: tester\ndescription: Runs all tests\n---\nBe brief.")

    assert "1 config" in laptop.push()

    entry = laptop.copy.config_entries.get()
    assert (entry.revision, mirrored(laptop.copy)) == (2, mirrored(source))
    answer = api.call("PATCH", f"/agents/{entry.pk}", {"revision": 2, "fields": {"description": "x"}})
    assert (answer.status_code, "pushed from laptop" in answer.text) == (403, True)


def test_a_new_installation_on_the_same_machine_doubles_nothing(sample, laptop):
    source = import_store(sample("crabtalk/typical"))
    laptop.push()
    ids = set(laptop.copy.sessions.values_list("pk", flat=True))
    Identity.objects.all().delete()

    laptop.push()

    assert set(laptop.copy.sessions.values_list("pk", flat=True)) == ids
    assert mirrored(laptop.copy) == mirrored(source)


def test_two_people_who_push_the_same_names_get_a_source_each(store, laptop, admin, reviewer, monkeypatch):
    transcript = Transcript(store).prompt("mine")
    import_store(store)
    laptop.push()
    shutil.rmtree(transcript.path.parent)
    Transcript(store).prompt("theirs")
    monkeypatch.setenv("TRACEDESK_TOKEN", create_token(admin))

    laptop.push()

    titles = Source.objects.filter(machine="laptop").values_list("owner", "sessions__title")
    assert dict(titles) == {reviewer.pk: "mine", admin.pk: "theirs"}


@pytest.mark.parametrize("visibility", ["team", "totals"])
def test_two_sessions_that_had_one_id_and_one_first_prompt_stay_two(tmp_path, laptop, reviewer, visibility):
    write_run(tmp_path, "Good morning", "Rain today", day=1)
    import_store(tmp_path, owner=reviewer, visibility=visibility)
    laptop.push()
    write_run(tmp_path, "Good morning", "Sun today", day=2)

    laptop.push()

    assert sorted(laptop.copy.sessions.values_list("started_at__day", "requests")) == [(1, 1), (2, 1)]
    assert "up to date" in laptop.push()


@pytest.mark.parametrize("visibility", ["team", "totals"])
def test_a_session_that_is_pushed_as_it_begins_stays_one(tmp_path, laptop, reviewer, visibility):
    write_run(tmp_path)
    import_store(tmp_path, owner=reviewer, visibility=visibility)

    for said in ((), ("Good morning",), ("Good morning", "Rain today")):
        write_run(tmp_path, *said)
        laptop.push()

    assert list(laptop.copy.sessions.values_list("step_count", "requests", "archived")) == [(2, 1, False)]


def test_a_chat_under_the_id_of_a_deleted_one_is_another_on_the_server_too(sample, laptop, api):
    source = import_store(sample("arc-llama/typical"), writable=True)
    old = source.sessions.first()
    laptop.push()
    api.call("DELETE", f"/chats/{old.pk}")
    api.call("POST", "/chats", {"source_id": source.pk, "native_id": old.native_id, "title": "Another"})

    laptop.push()

    columns = ("native_id", "title", "replaced", "archived", "step_count")
    assert source.sessions.filter(replaced=True).count() == 1
    assert sorted(laptop.copy.sessions.values_list(*columns)) == sorted(source.sessions.values_list(*columns))
