"""The geometry of the Shape strip: small in a row of the list, and wide on a session's pages."""

from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from apps.sessions.shape import COLUMNS, COMPACTION, FAILURE, PLAIN, decode_shape

FLAT_LEVEL = 4  # Of 9, where the context size is unknown. A mere line would look like a fault.
CROSS_PITCH_PIXELS = 8
PHONE_WIDTH_PIXELS = 358
_MARK_NAMES = {PLAIN: "", FAILURE: "failure", COMPACTION: "compaction"}


class WideColumn(NamedTuple):
    mark: str
    height: int  # In percent.
    has_room: bool  # For its cross, on a phone.


def wide_columns(shape: str) -> list[WideColumn]:
    columns = decode_shape(shape)
    failures = [at for at, (_, mark) in enumerate(columns) if mark == FAILURE]
    roomy = _spaced(failures, CROSS_PITCH_PIXELS * len(columns) / PHONE_WIDTH_PIXELS)
    return [
        WideColumn(_MARK_NAMES[mark], (level or FLAT_LEVEL) * 10, at in roomy)
        for at, (level, mark) in enumerate(columns)
    ]


def small_strip(shape: str) -> tuple[str, str]:
    """Return the SVG paths of the bars and crosses, in 96 by 16 px. Few columns are wider, up to a limit."""
    columns = decode_shape(shape)
    width = min(4.0, COLUMNS / max(1, len(columns)))
    # Crosses sit on whole pixels, apart from each other and with no bar behind them, or they blur.
    failures = [round((at + 0.5) * width) for at, (_, mark) in enumerate(columns) if mark == FAILURE]
    crosses = _spaced([min(max(x, 2), 94) for x in failures], CROSS_PITCH_PIXELS)
    cleared = {x + offset for x in crosses for offset in range(-3, 4)}
    heights = []
    for at, (level, mark) in enumerate(columns):
        has_bar = mark == PLAIN and int((at + 0.5) * width) not in cleared
        heights.append(round((level or FLAT_LEVEL) * 16 / 9) if has_bar else 0)
    bars = ""
    start = 0
    for height, run in groupby(heights):
        count = len(list(run))
        if height:
            bars += f"M{start * width:.4g} 16v-{height}h{count * width:.4g}v{height}z"
        start += count
    return bars, "".join(f"M{x - 2} 10l4 5m0-5l-4 5" for x in crosses)


def _spaced(places: Iterable[int], gap: float) -> list[int]:
    """Drop each place that is closer than `gap` to the last one kept."""
    kept: list[int] = []
    for place in places:
        if not kept or place - kept[-1] >= gap:
            kept.append(place)
    return kept
