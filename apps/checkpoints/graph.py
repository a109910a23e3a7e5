"""Laying out checkpoints as a commit graph: a strip of SVG for each row, newest first."""

from collections.abc import Sequence
from typing import NamedTuple

from apps.checkpoints.lineage import Link

ROW_HEIGHT = 48
MIDDLE = ROW_HEIGHT // 2
LANE_WIDTH = 16
MAX_LANES = 10  # Any further ones share the last.


class Strip(NamedTuple):
    x: int  # Of the checkpoint's dot.
    lines: str
    stub: str  # Drawn dashed: the start of the line to a parent that the store does not have.
    width: int


def strips(links: Sequence[Link], first: int, count: int) -> list[Strip]:
    """The strips of a window of the rows. Lanes are followed from the top, so lines run on across pages."""
    lanes: dict[int, str] = {}  # The checkpoint that each lane leads down to.
    drawn = []
    for row, link in enumerate(links[: first + count]):
        arriving = sorted(lane for lane, key in lanes.items() if key == link.key)
        for lane in arriving:
            del lanes[lane]
        own = arriving[0] if arriving else _free_lane(lanes, link.depth)
        if row >= first:
            drawn.append(_strip(link, own, arriving, sorted(lanes)))
        if link.parent_key:
            lanes[own] = link.parent_key
    width = max((strip.width for strip in drawn), default=0)
    return [strip._replace(width=width) for strip in drawn]


def _free_lane(lanes: dict[int, str], depth: int) -> int:
    """A subgraph starts to the right of its caller."""
    lane = depth
    while lane in lanes:
        lane += 1
    return lane


def _strip(link: Link, own: int, arriving: list[int], passing: list[int]) -> Strip:
    x = _x(own)
    lines = [f"M{each} 0V{ROW_HEIGHT}" for each in dict.fromkeys(map(_x, passing))]
    lines += [f"M{each} 0C{each} {MIDDLE} {each} {MIDDLE} {x} {MIDDLE}" for each in dict.fromkeys(map(_x, arriving))]
    downward = f"M{x} {MIDDLE}V{ROW_HEIGHT}"
    if link.parent_key and not link.lacks_parent:
        lines.append(downward)
    width = _x(max(own, *arriving, *passing, 0)) + LANE_WIDTH // 2
    return Strip(x, "".join(lines), downward if link.lacks_parent else "", width)


def _x(lane: int) -> int:
    return min(lane, MAX_LANES - 1) * LANE_WIDTH + LANE_WIDTH // 2
