"""A session that arrives in parts has the same rows however the parts are ordered, repeated or split."""

import random

import pytest
from msgspec.structs import replace

from apps.purge.removal import purge_session
from apps.search import index
from apps.stores.records import Kind, Request, Session, Status, Step, Tokens
from apps.usage.ledger import request_facts
from apps.usage.models import ModelUse, ToolError, ToolUse
from tests.support.stores import snapshot

START = 1_790_000_000_000
MODEL = "claude-sonnet-4-6"


def part(*items, **fields):
    steps = [item for item in items if isinstance(item, Step)]
    requests = [item for item in items if isinstance(item, Request)]
    return Session("s", "", cwd="/home/dev/shop", steps=steps, requests=requests, **fields)


def prompt(key, second):
    return Step(key, Kind.PROMPT, f"Say {key}", at=START + second * 1000)


def story(chance):
    """Steps and requests, some in two versions, some at one moment or at none, and one request that never comes."""
    items = [Step("note", Kind.CONTEXT, "No time"), Step("lost", Kind.REPLY, "Hi", at=START, request="never")]
    for turn in range(6):
        at = START + chance.randrange(4) * 600_000
        request = Request(f"r{turn}", MODEL, at + 900, 900, tokens=Tokens(10, 50 + turn), shared=turn % 2 == 0)
        arguments = {"file_path": f"/home/dev/shop/{turn % 3}.py", "content": "x"}
        call = Step(f"c{turn}", Kind.CALL, name="Write", arguments=arguments, at=at, request=request.key)
        items += [
            Step(f"p{turn}", Kind.PROMPT, f"Task {turn}", at=at),
            Step(f"a{turn}", Kind.REPLY, f"Reply {turn}", at=at, request=request.key),
            Step(f"a{turn}", Kind.REPLY, f"Reworded {turn}", at=at + chance.randrange(2), request=request.key),
            replace(call, status=Status.UNANSWERED),
            replace(call, status=chance.choice([Status.OK, Status.FAILED]), output="Disk full", duration_ms=70),
            replace(request, tokens=Tokens(10, 1)),
            request,
        ]
    return items


def deliveries(items, chance):
    descriptions = [{"title": "Fix the shop"}, {"branch": "main"}, {"branch": "fix"}, {"parent": "boss"}]
    descriptions += [{"facts": {"Version": version}, "ended_at": START + 10**7 * version} for version in (1, 2)]
    parts = [part(**fields) for fields in descriptions]
    pile = items + chance.sample(items, 10)
    chance.shuffle(pile)
    while pile:
        size = chance.choice([1, 2, 5, 20])
        parts.append(part(*pile[:size]))
        del pile[:size]
    chance.shuffle(parts)
    return parts


def rows(inbox):
    session = inbox.session()
    rollups = []
    for model in (ModelUse, ToolUse, ToolError):
        names = [field.name for field in model._meta.fields if field.name not in ("id", "session")]
        rollups.append(set(model.objects.filter(session=session).values_list(*names)))
    return (
        snapshot(inbox.source),
        list(session.steps.values_list("key", "digest", "request_number")),
        [(request.number, *request[1:]) for request in request_facts(session)],
        sorted(session.file_edits.values_list("step__key", "path", "added")),
        rollups,
    )


@pytest.mark.parametrize("seed", range(6))
def test_order_repetition_and_splitting_change_no_row(new_inbox, seed, unrelated_sources):
    chance = random.Random(seed)
    items = story(chance)
    one_by_one, batched, at_once = new_inbox(), new_inbox(), new_inbox()

    for record in deliveries(items, chance):
        one_by_one.add(record)
    batched.add(*deliveries(items, chance))
    at_once.add(part(*items), *deliveries(items, chance))

    assert rows(one_by_one) == rows(batched) == rows(at_once)
    session = one_by_one.session()
    assert (session.title, session.prompts, session.tool_calls) == ("Fix the shop", 6, 6)
    assert (session.requests, session.unpriced_requests, session.output_tokens) == (7, 1, 315)
    assert not session.steps.filter(status=Status.UNANSWERED).exists()
    assert index.check() == []


def test_a_late_step_goes_to_its_time_and_earlier_steps_are_not_written_again(inbox):
    inbox.add(part(prompt("a", 1), prompt("b", 2), prompt("d", 4)))

    inbox.add(part(prompt("c", 3), prompt("a", 1)))

    assert list(inbox.session().steps.values_list("key", "revision", "gone")) == [
        ("a", 1, False),
        ("b", 1, False),
        ("c", 2, False),
        ("d", 2, False),
    ]


def test_at_one_moment_a_prompt_comes_before_its_reply_and_call(inbox):
    inbox.add(part(Step("1", Kind.CALL, at=START), Step("2", Kind.REPLY, at=START), prompt("3", 0)))

    assert inbox.keys() == ["3", "2", "1"]


def test_a_step_finds_the_request_that_arrives_after_it(inbox):
    inbox.add(part(Step("a", Kind.REPLY, "Hello", at=START + 5, request="late")))
    assert (inbox.session().requests, inbox.session().output_tokens) == (1, None)

    inbox.add(part(Request("late", MODEL, START + 9, tokens=Tokens(1, 7)), Request("early", MODEL, START)))

    requests = {request.number: request.output_tokens for request in request_facts(inbox.session())}
    assert requests == {1: None, 2: 7}
    assert inbox.session().steps.get().request_number == 2


def test_adding_keeps_the_order_that_a_replacement_gave(inbox):
    inbox.replace(part(prompt("b", 2), prompt("a", 1), Step("note", Kind.NOTICE)))

    inbox.add(part(prompt("c", 3)))

    assert inbox.keys() == ["b", "a", "note", "c"]


def test_a_purged_session_is_not_brought_back_by_a_late_part(inbox, admin):
    inbox.add(part(prompt("a", 1)))
    purge_session(inbox.session(), by=admin)

    inbox.add(part(prompt("b", 2)))

    assert not inbox.source.sessions.exists()


def test_a_replacement_deletes_the_steps_that_it_lacks_unless_they_are_gone(inbox):
    inbox.add(part(prompt("a", 1), prompt("b", 2), prompt("c", 3)))

    inbox.replace(part(prompt("a", 1), prompt("d", 4)), gone_keys={"c"})
    inbox.replace(part(prompt("a", 1), prompt("d", 4)))

    assert list(inbox.session().steps.values_list("key", "gone")) == [("a", False), ("c", True), ("d", False)]
    assert inbox.session().prompts == 2
    assert index.check() == []
