"""Every GET in routes/*.txt, and so every list, makes no more queries when there is more of everything."""

import re
from collections import Counter
from datetime import timedelta

from django.db import connection

from apps.accounts.credentials import create_token
from apps.accounts.people import add_user
from apps.chats import editing
from apps.push.messages import VERSION, VERSION_HEADER
from apps.reviews import comments, handover, queues, saved_filters, scoring
from apps.reviews.models import Queue
from apps.reviews.views.queues import SAVED_FILTERS_COUNTED
from apps.sessions.models import Session
from apps.sources.models import Source
from apps.stores.formats.arc_llama.chats import Message
from apps.sync.run import run_jobs_after_sync, sync_source
from apps.usage.repricing import set_price
from tests.access.rules import stated_rules
from tests.access.world import CWD, World
from tests.faults.stores import WRITERS, Talk, lines
from tests.formats.claude_code.writer import START, Transcript
from tests.formats.tinyagents import writer
from tests.support.api import Api
from tests.support.client import Client
from tests.support.stores import append, import_store

# It asks once for each result on the page, to read no more steps than the snippets need. tests/search counts those.
SEARCH = re.compile(r"(/api/v1)?/search\b")


def add_files(world, name):
    """One more session, subagent, step, tool, model, file, problem, config, revision and checkpoint."""
    root = world.hidden / ".claude"
    for talk in (Transcript(root, name, cwd=CWD, model=name, start=START + timedelta(hours=1)), world.transcript):
        talk.prompt(f"rounding {name}", gitBranch="classifiedbranch").call(f"mcp__{name}__find", {})
        talk.call("Bash", {"command": f"cat rounding.py {name}"}, name, failed=True)
        for file in ("rounding.py", f"{name}.py"):
            talk.call("Edit", {"file_path": f"{CWD}/{file}", "old_string": "a", "new_string": name})
        append(talk.path, "{damage\n")
    for kind, store, talk in (
        ("claude-code", root, Talk(f"agent-{name}", ["rounding"], parent="classifiedid", tokens=5)),
        ("crabtalk", world.hidden / "crab", Talk(name, ["rounding"], tokens=5)),
        ("tinyagents", world.hidden / "graphs", Talk(name, ["rounding"], tokens=5)),
    ):
        for path, data in WRITERS[kind](talk).items():
            append(store / path.replace("/shop/", f"/{CWD.replace('/', '-')}/"), data)
    for path in (f"agents/{name}.md", f"skills/{name}/SKILL.md"):
        append(root / path, f"---\nname: {name}\ndescription: rounding\n---\n")
    for path in ("CLAUDE.md", "agents/a.md"):
        append(root / path, f"{name}\n")
    append(world.hidden / "graphs/t.jsonl", lines(writer.line(name, [writer.user(name)], "c2")))
    for source in Source.objects.filter(owner=world.owner):
        sync_source(source)


def add_rows(world, name):
    add_files(world, name)
    admin, person = world.people["admin"], add_user(name, "reviewer")
    create_token(admin)
    set_price(admin, name, input=1, output=2)
    other = world.folder / name
    Transcript(other, name, cwd=f"/home/dev/{name}").prompt("rounding").reply("Ok")
    append(other / "CLAUDE.md", "rounding\n")
    append(other / ".claude.json", f'{{"mcpServers": {{"{name}": {{"command": "serve"}}}}}}')
    import_store(other, owner=person)
    chats = Source.objects.get(pk=world.names["chats"])
    editing.create(chats, None, name, [Message("user", "rounding")], name).run(world.owner)
    turn = {"native_id": "s1", "role": "user", "content": name}
    Api(world.owner).call("POST", f"/sources/{world.names['turns']}/turns", turn)

    sessions = list(Session.objects.filter(native_id=name))
    for session in (world.session, *sessions):
        comment = comments.start_thread(session, "rounding @admin", by=person, step_key=session.steps.last().key)
        comments.reply(comment.thread, name, by=world.owner)
        comments.assign_thread(comment.thread, "admin", by=person)
    handover.assign(sessions, "admin", by=person)
    handover.change_tags([world.session, *sessions], add=[name], by=person)
    handover.give_verdict([world.session, *sessions], "good", by=person)
    for number in range(SAVED_FILTERS_COUNTED):
        saved_filters.save_filter(f"{name} {number}", f"tag={name}&branch={number}", by=person, shared=True)
    queues.create_queue(name, sessions, by=person, reviewers=["admin", name])
    mixed = Queue.objects.get(pk=world.names["mixed_queue"])
    queues.add_sessions(mixed, sessions, by=world.owner)
    answers = {question.key: "Yes" for question in mixed.rubric.questions}
    for item in mixed.items.filter(session__in=sessions):
        scoring.save_review(item, by=world.owner, state="submitted", answers=answers, note=name)
    run_jobs_after_sync()


def queries_of(client, path):
    statements = Counter()

    def count(execute, sql, *rest):
        statements[re.sub(r"(%s, )+", "", sql)] += 1
        return execute(sql, *rest)

    with connection.execute_wrapper(count):
        response = client.get(path)
        response.getvalue()
    assert response.status_code == 200, path
    return statements


def test_no_page_or_route_makes_more_queries_for_more_rows(db, tmp_path):
    world = World(tmp_path)
    client = Client(headers={VERSION_HEADER: str(VERSION), "Authorization": f"Bearer {world.tokens['admin']}"})
    client.force_login(world.people["admin"])
    rules = [rule.filled(names | world.own["admin"]) for rule, names in stated_rules(world) if rule.method == "GET"]
    paths = {rule.path for rule in rules if rule.statuses == "200" and rule.who != "owner"}
    paths = {path for path in paths if not SEARCH.match(path)}
    add_rows(world, "first")
    before = {path: queries_of(client, path) for path in sorted(paths)}

    add_rows(world, "second")

    after = {path: queries_of(client, path) for path in before}
    grown = {path: after[path] - before[path] for path in before if after[path].total() > before[path].total()}
    assert len(paths) > 150
    assert not grown, "\n".join(f"{path}: {more.most_common(1)}" for path, more in grown.items())
