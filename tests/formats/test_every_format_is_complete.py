"""Each format that has sessions has what docs/adding-a-format.md asks for, and its writers tell the truth."""

from pathlib import Path

import pytest

from apps.stores.registry import FORMATS
from tests.formats.contract import REPLY, START_MS, Talk
from tests.formats.writers import writers_of
from tests.support.samples import cases_of, folder_of_tests

ROOT = Path(__file__).parents[2]

every_format = pytest.mark.parametrize("kind", [kind for kind, each in FORMATS.items() if each.has_sessions])


def to_add(what):
    return f"Add {what}, as docs/adding-a-format.md shows."


@every_format
def test_it_has_a_writer(kind):
    folder = folder_of_tests(kind).relative_to(ROOT).as_posix()

    assert writers_of(kind), to_add(f"{folder}/writer.py with a list called WRITERS")


@every_format
def test_it_has_a_sample(kind):
    folder = folder_of_tests(kind).relative_to(ROOT).as_posix()

    assert cases_of(kind), to_add(f"a store in {folder}/samples/typical/store/, and expected.json beside it")


@every_format
def test_it_has_a_page_in_the_manual(kind):
    page = f"docs/stores/{kind}.md"

    assert (ROOT / page).exists(), to_add(page)


def test_what_a_writer_writes_is_read_back(folder):
    folder.write("a", ["first", "second"])

    session = folder.sync().session("a")

    assert (folder.prompts("a"), session.tool_calls, folder.problems()) == (["first", "second"], 2, [])
    assert [step.body.content.text for step in session.steps.filter(kind="reply")] == [REPLY, REPLY]


def test_a_writer_declares_all_that_its_layout_holds(folder, writer):
    """The other suites choose their tests by these facts, so one that is left out would go untested."""
    folder.write("a", ["first"], title="Named", tokens=50)
    session = folder.sync().session("a")
    paths = writer.files(Talk("a", ["first"]))

    assert writer.has_titles == (session.native_title == "Named")
    assert writer.has_tokens == (session.output_tokens == 50)
    assert writer.has_times == (session.started_at is not None and session.started_at.timestamp() * 1000 == START_MS)
    assert writer.named_by_events == all(FORMATS[writer.kind].lists(path) for path in paths)
