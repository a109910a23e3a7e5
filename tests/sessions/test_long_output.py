import re

from hypothesis import given
from hypothesis import strategies as st

from apps.sessions.outputs import PIECE_BYTES, piece_of, preview_of, size_of
from apps.stores.packing import pack


def test_preview_is_the_first_five_and_last_fifteen_lines():
    head, tail = preview_of(pack("".join(f"{number}\n" for number in range(100)).encode()))
    assert (head.text.split()[-1], head.gap.lines, tail.text.split()[0]) == ("4", 80, "85")


@given(st.lists(st.tuples(st.text("aé語🙂\r\n", max_size=6), st.sampled_from([1, 30, 9000])), max_size=4))
def test_preview_and_its_gaps_add_up_to_the_output(runs):
    output = "needle".join(text * times for text, times in runs)
    packed, read = pack(output.encode()), []
    for piece in preview_of(packed, re.compile("needle")):
        read.append(piece.text)
        while piece.gap:
            piece = piece_of(packed, piece.gap.start, piece.gap.end)
            read.append(piece.text)
    assert "".join(read) == output
    assert max(len(text.encode()) for text in read) <= PIECE_BYTES
    assert size_of(packed) == len(output.encode())
