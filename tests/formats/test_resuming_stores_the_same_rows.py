"""A format that resumes reads only the end of a session that grew, and stores what a whole reading would."""

import random

import pytest

from apps.purge.removal import purge_session
from apps.sources.models import Source
from apps.stores.discovery import Store
from apps.stores.reading import files
from apps.sync.adding import add_source
from apps.sync.models import TrackedUnit
from apps.sync.run import sync_source
from apps.usage.ledger import request_facts
from tests.formats.contract import Shape
from tests.formats.long_session import LongSession
from tests.formats.writers import with_resuming
from tests.support import growing

pytestmark = [pytest.mark.django_db, with_resuming]

FIRST_TURNS = 10
CHANGES = 16


@pytest.fixture
def parsed(monkeypatch):
    """The size of each block that a reader was given."""
    sizes = []
    blocks = files.Files.blocks

    def counting(*arguments, **named):
        for block in blocks(*arguments, **named):
            sizes.append(len(block))
            yield block

    monkeypatch.setattr(files.Files, "blocks", counting)
    return sizes


def test_one_more_turn_reads_only_the_end(writer, tmp_path, readings, parsed):
    long = LongSession(writer, tmp_path / "store", turns=25)

    for _ in range(3):
        long.grow()
        parsed.clear()
        long.sync()

        assert readings[-1].resumed
        assert len(readings[-1].sessions[0].steps) <= 12

    stored_bytes = sum(path.stat().st_size for path in long.root.rglob("*") if path.is_file())
    assert writer.shape in (Shape.DOCUMENT, Shape.OTHER) or sum(parsed) < stored_bytes / 5
    assert len(parsed) <= 15


def test_a_purged_session_that_grows_leaves_no_resume_point(writer, tmp_path, admin):
    long = LongSession(writer, tmp_path / "store")
    purge_session(long.sync(), by=admin)

    long.grow()
    sync_source(long.source)

    assert not long.source.sessions.exists()
    assert TrackedUnit.objects.get().resume is None


class Agent:
    """Changes a session's files in the ways that an agent, a crash or a person might."""

    def __init__(self, writer, root, chance):
        self.writer = writer
        self.root = root
        self.chance = chance
        self.turns = FIRST_TURNS
        self.unwritten = []
        self.originals = {}
        growing.grow(root, growing.changes(writer.files, range(FIRST_TURNS)))

    def finish_a_turn(self):
        growing.grow(self.root, self._turn())
        self.unwritten = []

    def write_part_of_a_turn(self):
        path, text = self._turn().pop(0)
        if isinstance(text, growing.Appended):
            cut = self.chance.randrange(len(text))
            self.unwritten.insert(0, (path, growing.Appended(text[cut:])))
            text = growing.Appended(text[:cut])
        growing.grow(self.root, [(path, text)])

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
            self.unwritten = growing.changes(self.writer.files, [self.turns])
            self.turns += 1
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


def test_a_resumed_reading_stores_what_a_whole_one_does_whatever_happens_to_the_files(
    writer, tmp_path, unrelated_sources
):
    """Two sources follow one folder. One resumes its readings, and the other never may."""
    kind = writer.kind
    chance = random.Random(kind)
    agent = Agent(writer, tmp_path / "store", chance)
    resuming = add_source(Store(kind, agent.root))
    whole = Source.objects.create(kind=kind, path=f"{resuming.path}/", name="Read whole")
    changes = [agent.finish_a_turn, agent.write_part_of_a_turn, agent.spoil_a_recent_file, agent.put_files_back]

    for change in chance.choices(changes, weights=[4, 3, 3, 1], k=CHANGES):
        change()
        sync_source(resuming)
        TrackedUnit.objects.filter(source=whole).update(resume=None)
        sync_source(whole)

        assert stored(resuming) == stored(whole), change.__name__
