"""What an earlier version stored is masked by today's rules. Its rules are stood in for by far weaker ones."""

import json
import random
import shutil
from contextlib import contextmanager
from unittest.mock import patch

import pytest
from django.apps import apps
from django.db import connection
from django.test.utils import CaptureQueriesContext

from apps.checkpoints.models import Checkpoint
from apps.core.database import migrate_if_needed
from apps.lib import secrets, text
from apps.lib.secrets import MASK
from apps.reviews.comments import start_thread
from apps.reviews.models import Comment, Item, Queue, Review, Rubric, Thread
from apps.search import index, vocabulary
from apps.sessions.models import Body, Session
from apps.sources.models import Problem
from apps.sync.run import sync_source
from apps.upkeep import remasking
from apps.upkeep.backup import save_backup
from apps.upkeep.models import Remasking
from tests.formats.claude_code.writer import Transcript
from tests.formats.tinyagents import writer
from tests.push.conftest import laptop  # noqa: F401
from tests.support.secret_corpus import KINDS
from tests.support.stores import import_store, snapshot

SECRET = KINDS["hex"](random.Random(1))
HEAD, TAIL = "ya29." + KINDS["alphanumeric"](random.Random(2)).ljust(30, "7"), ".k3vq9x"
# The archive, where in it a reader stopped, and the bytes from which a config is restored.
NOT_MASKED = {"RawChunk", "TrackedUnit", "RevisionCopy"}


@contextmanager
def earlier_rules():
    """They know one token, and not to its end."""
    with (
        patch.object(text, "mask", lambda value: value.replace(HEAD, MASK)),
        patch.object(text, "mask_named", lambda _, value: value),
        patch.object(secrets, "VERSION", secrets.VERSION - 1),
    ):
        yield
    Remasking.objects.all().delete()


def everything_stored():
    models = [model for model in apps.get_models() if model.__name__ not in NOT_MASKED]
    rows = [list(model._base_manager.values_list()) for model in models]
    bodies = [(body.content, body.output) for body in Body.objects.all()]
    states = [checkpoint.state for checkpoint in Checkpoint.objects.all()]
    return repr([rows, bodies, states, list(vocabulary.all_words())])


def leaky_session(store, native_id="s1"):
    transcript = Transcript(store, native_id)
    transcript.prompt(f"Why does mysql -p{SECRET} fail?")
    transcript.call(
        "Bash", {"command": f"{'x' * 170} redis-cli -a {SECRET}"}, f"bad: API_KEY_PROD={SECRET}", failed=True
    )
    transcript.call("Run", {"argv": ["deploy", "--token", SECRET]}, f"got {HEAD}{TAIL} back")
    transcript.call("Write", {"file_path": "/home/dev/shop/.env", "content": f"API_KEY_PROD={SECRET}\n"})
    transcript.reply(f"{'y ' * 135}postgres://app:{SECRET}@db")
    return transcript


def assert_nothing_is_left():
    stored = everything_stored()
    assert SECRET[:6] not in stored
    assert TAIL[1:] not in stored
    assert index.check() == []


def test_an_offline_source_is_as_if_imported_today(store, tmp_path, api):
    leaky_session(store)
    with earlier_rules():
        source = import_store(store)
    assert api.items("/search", q=SECRET)
    moved = shutil.move(store, tmp_path / "moved")
    step_ids = sorted(Body.objects.values_list("pk", flat=True))

    migrate_if_needed()

    assert_nothing_is_left()
    assert api.items("/search", q=SECRET) == api.items("/search", q=SECRET[4:16]) == []
    assert len(api.items("/search", q="redis-cli")) == 1
    assert sorted(Body.objects.values_list("pk", flat=True)) == step_ids
    assert snapshot(source) == snapshot(import_store(moved))


def test_steps_that_are_gone_are_masked_and_mended_from_the_archive(store, db):
    transcript = leaky_session(store)
    with earlier_rules():
        source = import_store(store)
        transcript.path.write_text("")
        Transcript(store).prompt("Start again", uuid="another")
        sync_source(source)

    migrate_if_needed()
    sync_source(source)

    assert_nothing_is_left()
    assert f"got {MASK} back" in [step.body.output for step in Session.objects.get().steps.filter(gone=True)]


def test_what_reviewers_wrote_and_quoted_is_masked_and_stays_on_its_step(store, admin):
    transcript = leaky_session(store)
    transcript.reply("db:\n  password: walrus\n  port: 1")
    with earlier_rules():
        session = import_store(store).sessions.get()
        keys = list(session.steps.values_list("key", flat=True))
        for key in keys:
            start_thread(session, f"Rotate {SECRET}, says the walrus", by=admin, step_key=key)
    queue = Queue.objects.create(name="Leaks", owner=admin)
    Review.objects.create(
        item=Item.objects.create(queue=queue, session=session),
        reviewer=admin,
        step_count=len(keys),
        rubric=Rubric.objects.create(queue=queue, version=1, content=[]),
        note=f"It ran mysql -p{SECRET}",
        evidence=[{"step_key": each.step_key, "position": 1, "quote": each.quote} for each in Thread.objects.all()],
    )

    migrate_if_needed()

    assert_nothing_is_left()
    assert set(Comment.objects.values_list("body", flat=True)) == {f"Rotate {MASK}, says the walrus"}
    assert list(Thread.objects.order_by("pk").values_list("step_key", flat=True)) == keys
    assert Thread.objects.latest("pk").quote == f"db: password: {MASK} port: 1"


def test_titles_facts_problems_configs_and_checkpoints_are_masked(store, tmp_path, db):
    leak = f"sshpass -p {SECRET} ssh ci"
    Transcript(store).prompt("hello")
    (store / "agents").mkdir()
    (store / "agents" / "ci.md").write_text(f"---\nname: ci\ndescription: Deploys\n---\nRun {leak}\n")
    state = {"messages": [writer.user(leak)], "note": f"{HEAD}{TAIL}"}
    writer.write_lines(tmp_path / "graph" / "t.jsonl", writer.line("c1", state, metadata={"error": leak}))
    with earlier_rules():
        source = import_store(store)
        import_store(tmp_path / "graph")
    source.sessions.update(native_title=leak, facts={"Command": leak}, replaced=True)
    index.rebuild()
    Problem.objects.create(source=source, cause=leak)
    assert SECRET in json.dumps(Checkpoint.objects.get().state)

    migrate_if_needed()

    assert_nothing_is_left()
    assert source.sessions.get().title == f"sshpass -p {MASK} ssh ci"


def test_pushed_sessions_are_masked_and_the_next_push_works(store, laptop):  # noqa: F811
    transcript = leaky_session(store)
    with earlier_rules():
        source = import_store(store)
        laptop.push()

    migrate_if_needed()

    assert SECRET[:6] not in everything_stored()
    transcript.prompt("One more")
    sync_source(source)
    laptop.push()
    assert laptop.copy.sessions.get().step_count == source.sessions.get().step_count
    assert TAIL not in repr(snapshot(laptop.copy))


def test_what_a_laptop_with_earlier_rules_pushes_is_masked_on_arrival(store, laptop):  # noqa: F811
    transcript = leaky_session(store)
    transcript.call("Bash", {"command": "env"}, f"SECRET_KEY={HEAD}(9!x_rest\nDEBUG=1")
    with earlier_rules():
        import_store(store)
    Remasking.objects.create(version=secrets.VERSION, finished=True)
    shutil.rmtree(store)  # So that the laptop sends its rows as they are.

    laptop.push()

    assert SECRET in laptop.sent
    assert SECRET[:6] not in repr(snapshot(laptop.copy))
    assert laptop.copy.sessions.get().steps.last().body.output == f"SECRET_KEY={MASK}\nDEBUG=1"


def test_it_goes_on_where_it_was_cut_short_and_then_costs_one_query(store, db):
    for name in ("s1", "s2", "s3"):
        leaky_session(store, name)
    with earlier_rules():
        import_store(store)
    _, second, third = Session.objects.order_by("pk")
    remask_session = remasking.remask_session

    def fail_at_the_second(session):
        remask_session(session)
        if session == second:
            raise KeyboardInterrupt

    with patch.object(remasking, "remask_session", fail_at_the_second), pytest.raises(KeyboardInterrupt):
        remasking.remask_if_needed()
    with patch.object(remasking, "remask_session", wraps=remask_session) as watched:
        remasking.remask_if_needed()
    with CaptureQueriesContext(connection) as queries:
        remasking.remask_if_needed()

    assert [call.args[0] for call in watched.call_args_list] == [second, third]
    assert len(queries) == 1
    assert_nothing_is_left()


def test_a_session_with_no_secret_is_not_written(store, db):
    Transcript(store).prompt("hello")
    with earlier_rules():
        revision = import_store(store).sessions.get().revision

    migrate_if_needed()

    assert Session.objects.get().revision == revision


def test_restoring_an_earlier_backup_masks_it(store, tmp_path, transactional_db, new_desk):
    leaky_session(store)
    with earlier_rules():
        import_store(store)
    save_backup(tmp_path / "earlier.backup")
    shutil.rmtree(store)
    desk = new_desk()

    desk.run("restore", tmp_path / "earlier.backup")

    # The archive is compressed, so any copy in the file is one that pages or the index could give.
    files = b"".join(path.read_bytes() for path in desk.data.glob("tracedesk.sqlite3*"))
    assert b"mysql -p[masked]" in files
    assert f"-p{SECRET}".encode() not in files
    assert "Masking" not in desk.run("user", "add", "ada", "--role", "admin").stderr
    api = desk.client(desk.serve("--no-discover"), "ada")
    assert api.get("/search", params={"q": SECRET}).json()["items"] == []
    assert len(api.get("/search", params={"q": "redis-cli"}).json()["items"]) == 1
