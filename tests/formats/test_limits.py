"""In every format, a line or a file past a limit is refused alone and by name, without being held in memory."""

import os

import pytest

from apps.stores.reading import files
from tests.faults.memory import MB, memory_cap
from tests.formats.contract import Shape, Talk
from tests.formats.writers import with_shapes, with_writers
from tests.support.stores import append


@with_shapes(Shape.LINES)
def test_an_overlong_line_is_left_out(folder):
    path = folder.write("a", ["first", "second"])
    *earlier, last = path.read_bytes().splitlines(keepends=True)
    path.write_bytes(b"".join(earlier))
    os.truncate(path, 160 * MB)
    append(path, b"\n" + last)

    with memory_cap(120 * MB):
        [problem] = folder.sync().problems()

    assert f"line {len(earlier) + 1}: the line is longer than 64 MB" in problem
    assert folder.prompts("a") == ["first", "second"]


@with_shapes(Shape.DOCUMENT, Shape.FILE_PER_STEP)
def test_an_oversized_document_is_refused_unread(folder, writer):
    folder.write("good", ["fine"])
    path = folder.write("big", ["first", "second"])
    os.truncate(path, files.MAX_DOCUMENT_BYTES + 1)

    with memory_cap(40 * MB):
        [problem] = folder.sync().problems()

    assert path.stem in problem
    assert writer.read_as_rows or f"{path.name}: it is larger than 512 MB" in problem
    assert folder.prompts("good") == ["fine"]
    assert folder.prompts("big") == (["first"] if writer.shape == Shape.FILE_PER_STEP else [])


def keeps_prompts_in_json(writer):
    if writer.shape == Shape.OTHER:
        return False
    return any("first" in text and text.endswith("}\n") for text in writer.files(Talk("a", ["first"])).values())


@pytest.mark.parametrize("depth", [201, 980, 200_000])
@with_writers(keeps_prompts_in_json)
def test_a_record_nested_too_deep_is_refused(folder, writer, depth):
    folder.write("good", ["fine"])
    path = folder.write("deep", ["first", "second"])
    inner = b"[" * (depth - 1) + b"]" * (depth - 1)
    path.write_bytes(path.read_bytes()[:-2] + b', "more": ' + inner + b"}\n")

    [problem] = folder.sync().problems()

    assert path.stem in problem
    assert writer.read_as_rows or "nested more than 200 deep" in problem
    assert folder.prompts("good") == ["fine"]
