"""The Shape strip: a session's steps, left to right, in a fixed number of columns.

It is stored as two characters a column: the height (1 to 9, or 0 where the context size is unknown) and a mark.
"""

from collections.abc import Sequence

COLUMNS = 96
PLAIN, FAILURE, COMPACTION = ".", "x", "|"


def encode_shape(context_sizes: Sequence[int | None], marks: Sequence[str]) -> str:
    """Encode each step's context size and mark. A step with no size has that of the one before."""
    count = len(marks)
    known = list(filter(None, context_sizes))
    largest = max(known, default=0)
    size = known[0] if known else 0
    shape = []
    for column in range(min(COLUMNS, count)):
        steps = steps_in_column(column, count)
        size = max(filter(None, context_sizes[steps]), default=size)
        mark = next((mark for mark in (COMPACTION, FAILURE) if mark in marks[steps]), PLAIN)
        shape.append(f"{1 + 8 * size // largest if largest else 0}{mark}")
    return "".join(shape)


def decode_shape(shape: str) -> list[tuple[int, str]]:
    """Each column's height and mark."""
    return list(zip(map(int, shape[::2]), shape[1::2], strict=True))


def steps_in_column(column: int, count: int) -> slice:
    columns = min(COLUMNS, count)
    return slice(column * count // columns, (column + 1) * count // columns)
