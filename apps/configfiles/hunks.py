"""The hunks of a patch that quotes no line with a secret in it, and that plain `git apply` still takes."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from apps.configfiles.patches import NO_NEWLINE, ended
from apps.lib.aligning import Aligner

CONTEXT_LINES = 3


class NoPatch(Exception):
    """Says why a change cannot be given as a patch."""


@dataclass(frozen=True, slots=True)
class OldLines:
    lines: list[str]
    quotable: dict[int, int]  # For each line that a patch may hold, its index in the real file.
    positions: dict[int, int]  # How many lines of the real file come before each, wherever that is known.

    @classmethod
    def of_masked(cls, lines: list[str], runs: list[tuple[int, int, int]]) -> "OldLines":
        quotable: dict[int, int] = {}
        positions = {0: 0}
        for (start, first, length), (next_start, next_first, _) in pairwise([(0, 0, 0), *runs]):
            quotable |= {start + offset: first + offset for offset in range(length)}
            # Masked lines keep their places unless several became one.
            is_in_step = next_start - start == next_first - first
            known = next_start - start if is_in_step else length
            positions |= {start + offset: first + offset for offset in range(min(known, len(lines)) + 1)}
            positions[next_start] = next_first
        return cls(lines, quotable, positions)

    @classmethod
    def of_real(cls, lines: list[str], quotable: Collection[int]) -> "OldLines":
        return cls(lines, {index: index for index in quotable}, {index: index for index in range(len(lines) + 1)})


class _Block(NamedTuple):
    """The old lines from `start` to `end` become `new`."""

    start: int
    end: int
    new: list[str]


def hunks(path: str, old: OldLines, new: list[str], quotable_new: Collection[int]) -> str:
    blocks = []
    for tag, start, end, first, last in Aligner(old.lines, new, autojunk=False).get_opcodes():
        if tag == "equal":
            continue
        is_quotable = all(index in old.quotable for index in range(start, end))
        if not is_quotable or start not in old.positions or any(at not in quotable_new for at in range(first, last)):
            raise NoPatch(f"A patch would have to quote a line of {path} that holds a secret or is not shown.")
        blocks.append(_Block(start, end, new[first:last]))
    texts = []
    growth = 0
    for group in _groups(old, blocks):
        texts.append(_hunk(old, group, growth))
        growth += sum(len(block.new) - (block.end - block.start) for block in group)
    return "".join(texts)


def _groups(old: OldLines, blocks: list[_Block]) -> Iterator[list[_Block]]:
    """Blocks share a hunk if their context would overlap."""
    group: list[_Block] = []
    for block in blocks:
        between = range(group[-1].end, block.start) if group else range(0)
        if len(between) > 2 * CONTEXT_LINES or any(index not in old.quotable for index in between):
            yield group
            group = []
        group.append(block)
    if group:
        yield group


def _hunk(old: OldLines, blocks: list[_Block], growth: int) -> str:
    start = blocks[0].start
    while blocks[0].start - start < CONTEXT_LINES and start - 1 in old.quotable:
        start -= 1
    end = blocks[-1].end
    while end - blocks[-1].end < CONTEXT_LINES and end in old.quotable:
        end += 1
    lines = []
    done = start
    for block in blocks:
        lines += [f" {line}" for line in old.lines[done : block.start]]
        lines += [f"-{line}" for line in old.lines[block.start : block.end]]
        lines += [f"+{line}" for line in block.new]
        done = block.end
    lines += [f" {line}" for line in old.lines[done:end]]
    body = "".join(ended(line) for line in lines)
    old_count = sum(not line.startswith("+") for line in lines)
    new_count = sum(not line.startswith("-") for line in lines)
    is_at_the_end = end == len(old.lines) and (old_count or not old.lines)
    if end == done and not is_at_the_end:
        # Git holds a hunk with no context below it to the end of the file. An empty line without an ending
        # counts as context, and stands for no text at all.
        body += NO_NEWLINE
        old_count += 1
        new_count += 1
    position = old.positions[start]
    return f"@@ -{_range(position, old_count)} +{_range(position + growth, new_count)} @@\n{body}"


def _range(position: int, count: int) -> str:
    return f"{position + 1 if count else position},{count}"
