"""Two sources follow one folder through random changes. One resumes its readings, and the other never may."""

import json
import random

import pytest

from apps.sources.models import Source
from apps.stores.discovery import Store
from apps.stores.registry import FORMATS
from apps.sync.adding import add_source
from apps.sync.models import TrackedUnit
from apps.sync.run import sync_source
from apps.usage.ledger import request_facts
from tests.support import growing

FIRST_TURNS, CHANGES = 10, 16


class Agent:
    def __init__(self, kind, root, chance):
        self.write, self.root, self.chance = growing.WRITERS[kind], root, chance
        self.turns, self.unwritten, self.originals = FIRST_TURNS, [], {}
        growing.grow(root, self.write(range(FIRST_TURNS)))

    def finish_a_turn(self):
        growing.grow(self.root, self._turn())
        self.unwritten = []

    def write_part_of_a_turn(self):
        path, text = self._turn().pop(0)
        cut = self.chance.randint(0, len(text)) if path.endswith(".jsonl") else len(text)
        growing.grow(self.root, [(path, text[:cut])])
        self.unwritten[:0] = [(path, text[cut:])] if cut < len(text) else []

    def spoil_a_recent_file(self):
        files = sorted((path for path in self.root.rglob("*") if path.is_file()), key=lambda path: path.name)
        path = self.chance.choice(files[-3:])
        data = self.originals[path] = path.read_bytes()
        ways = [
            data[: self.chance.randint(len(data) * 8 // 10, len(data))],
            data.replace(b"order%dx" % (self.turns - 1), b"reworded"),
            data.replace(b'"long"', b'"other"'),
            b"".join(data.splitlines(keepends=True)[:-1]),
        ]
        path.write_bytes(self.chance.choice(ways))

    def put_files_back(self):
        while self.originals:
            path, data = self.originals.popitem()
            path.write_bytes(data)

    def _turn(self):
        if not self.unwritten:
            self.unwritten, self.turns = list(self.write(range(self.turns, self.turns + 1))), self.turns + 1
        return self.unwritten


def stored(source):
    sessions = [
        (
            (each.native_id, each.replaced, each.archived, each.title, each.facts, each.prompts, each.checkpoint_count),
            list(each.steps.values_list("key", "gone", "digest")),
            sorted(repr(request[1:]) for request in request_facts(each)),
        )
        for each in source.sessions.order_by("native_id", "pk")
    ]
    return sessions, set(source.problems.values_list("path", "line", "cause"))


@pytest.mark.parametrize("kind", [kind for kind, each in FORMATS.items() if each.resumes and kind != "opencode"])
def test_a_resumed_reading_stores_what_a_whole_one_does_whatever_happens_to_the_files(db, tmp_path, kind):
    chance = random.Random(kind)
    agent = Agent(kind, tmp_path / "store", chance)
    resuming = add_source(Store(kind, agent.root))
    whole = Source.objects.create(kind=kind, path=f"{resuming.path}/", name="Read whole")
    changes = [agent.finish_a_turn, agent.write_part_of_a_turn, agent.spoil_a_recent_file, agent.put_files_back]

    for change in chance.choices(changes, weights=[4, 3, 3, 1], k=CHANGES):
        change()
        sync_source(resuming)
        TrackedUnit.objects.filter(source=whole).update(resume=None)
        sync_source(whole)

        assert stored(resuming) == stored(whole), change.__name__


def reply(uuid, content, output_tokens):
    message = {"id": "late", "content": content, "usage": {"output_tokens": output_tokens}}
    return {"type": "assistant", "uuid": uuid, "message": message}


@pytest.mark.parametrize(
    "halves",
    [
        [reply("x1", [{"type": "thinking", "thinking": ""}], 500), reply("x2", "Hello", 3)],
        [
            {"type": "queue-operation", "operation": "remove", "reason": "absorbed_mid_turn", "content": "Go on"},
            {"type": "attachment", "uuid": "x1", "attachment": {"commandMode": "prompt", "prompt": "Go on"}},
        ],
    ],
    ids=["a reply whose first line gave no step", "a steer that is recorded twice"],
)
def test_two_lines_that_belong_together_are_joined_however_far_apart(db, tmp_path, halves):
    first, second = ([("projects/shop/long.jsonl", f"{json.dumps(each)}\n")] for each in halves)
    growing.grow(tmp_path, [*growing.claude_code(range(10)), *first, *growing.claude_code(range(10, 14))])
    resuming = sync_source(add_source(Store("claude-code", tmp_path))).source

    growing.grow(tmp_path, second)
    sync_source(resuming)

    whole = sync_source(Source.objects.create(kind="claude-code", path=f"{resuming.path}/", name="Read whole")).source
    assert stored(resuming) == stored(whole)
