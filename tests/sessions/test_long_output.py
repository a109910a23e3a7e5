import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.lib.packing import pack
from apps.search.query import Term
from apps.sessions.outputs import PIECE_BYTES, piece_of, preview_of, size_of


def test_preview_is_the_first_five_and_last_fifteen_lines():
    head, tail = preview_of(pack("".join(f"{number}\n" for number in range(100)).encode()))
    assert (head.text.split()[-1], head.gap.lines, tail.text.split()[0]) == ("4", 80, "85")


@given(st.lists(st.tuples(st.text("aé語🙂\r\n", max_size=6), st.sampled_from([1, 30, 9000])), max_size=4))
def test_preview_and_its_gaps_add_up_to_the_output(runs):
    output = "needle".join(text * times for text, times in runs)
    packed, read = pack(output.encode()), []
    for piece in preview_of(packed, [Term("needle")]):
        read.append(piece.text)
        while piece.gap:
            piece = piece_of(packed, piece.gap.start, piece.gap.end)
            read.append(piece.text)
    assert "".join(read) == output
    assert max(len(text.encode()) for text in read) <= PIECE_BYTES
    assert size_of(packed) == len(output.encode())


@pytest.mark.parametrize("at", [0, 3, PIECE_BYTES - 2, 5 * PIECE_BYTES + 1, 599_980, 600_000])
def test_huge_output_is_previewed_with_its_hit_and_exact_gaps(at):
    filler = "line\n" * 120_000
    output = f"{filler[:at]}né語dle{filler[at:]}".encode()
    pieces, reached = preview_of(pack(output), [Term("né語dle")]), 0
    assert any("né語dle" in piece.text for piece in pieces)
    for piece in pieces:
        assert piece.text.encode() == output[reached : piece.gap.start if piece.gap else None]
        if piece.gap:
            assert piece.gap.lines == output.count(b"\n", piece.gap.start, reached := piece.gap.end)


def test_huge_output_is_never_in_memory_whole():
    packed = pack(b"a line of output\n" * 1_000_000)
    tracemalloc.start()
    head, _ = preview_of(packed)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert head.gap.lines == 999_980
    assert peak < 1_000_000
