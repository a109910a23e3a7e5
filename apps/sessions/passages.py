"""A prompt or a plan in passages. What a person wrote stays in view, and what they pasted folds."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from apps.stores.asks import hands_over_a_plan

MAX_PASSAGES = 15
MAX_SCANNED_CHARACTERS = 200_000
SENTENCES_THAT_END_A_LOG = 3  # Fewer may be the log's own messages.
PLAIN_SHARE = 0.7  # Of a sentence's characters, at least so many are in plain words.

_FENCED = re.compile(r"^(`{3,})[^`\n]*\n(.*?)(?:\n\1[ \t]*$|\Z)", re.MULTILINE | re.DOTALL)
_SECTION_HEADING = re.compile(r"^#{2,4} \S", re.MULTILINE)  # A single # also starts comments and compilers' messages.
_CODE_SPAN = re.compile(r"`[^`]*`")
_PUNCTUATION = str.maketrans("", "", ".,;:!?'\"()*-\u2019\u201c\u201d\u2014\u3001\u3002\uff0c\uff1a\uff1f\uff01")


class Size(NamedTuple):
    lines: int
    characters: int

    def holds(self, text: str) -> bool:
        return text.count("\n") < self.lines and len(text) <= self.characters


SHORT = Size(12, 1_200)  # A log of this size is shown whole.
LOG_END = Size(4, 400)
READABLE = Size(36, 3_600)  # So is prose of this size.
OPENING = Size(16, 1_600)


class Passage(NamedTuple):
    style: str  # typed, markdown, plan or log.
    text: str
    left_out: str = ""  # What is folded away between `text` and `ending`.
    ending: str = ""

    @property
    def lines_left_out(self) -> int:
        return len(self.left_out.strip("\r\n").splitlines())


def passages_of(text: str) -> list[Passage]:
    """Split a prompt into what was written and what was pasted."""
    if hands_over_a_plan(text.lstrip()):
        return [Passage("plan", text)]
    style = "markdown" if "```" in text or _SECTION_HEADING.search(text) else "typed"
    if SHORT.holds(text):
        return [Passage(style, text)]
    if len(text) > MAX_SCANNED_CHARACTERS:
        return [Passage("log", text)]
    split = _around_fences(text) if style == "markdown" else _around_logs(text)
    passages = [passage for passage in split if passage.text.strip()]
    return passages if len(passages) <= MAX_PASSAGES else [Passage(style, text)]


def folded(passage: Passage) -> Passage:
    """Keep only the start of a long passage, and its end, where a person often says what they want."""
    style = passage.style
    text = passage.text.rstrip()
    if (SHORT if style == "log" else READABLE).holds(text):
        return passage
    if style in ("markdown", "plan"):
        opening = _markdown_opening(text)
        ending = text.rpartition("\n\n")[2]
        if style == "plan" or "```" in ending or not LOG_END.holds(ending):
            ending = ""
    else:
        opening = _start_of(text, LOG_END if style == "log" else OPENING)
        ending = _start_of(text[::-1], LOG_END)[::-1]
    return Passage(style, opening, text[len(opening) : len(text) - len(ending)], ending)


def _around_fences(text: str) -> Iterator[Passage]:
    done = 0
    for fence in _FENCED.finditer(text):
        if not SHORT.holds(fence[2]):
            yield Passage("markdown", text[done : fence.start()])
            yield Passage("log", fence[2])
            done = fence.end()
    yield Passage("markdown", text[done:])


def _around_logs(text: str) -> Iterator[Passage]:
    lines = text.split("\n")
    done = 0
    for start, end in _machine_runs(lines):
        log = "\n".join(lines[start:end])
        if not SHORT.holds(log):
            yield Passage("typed", "\n".join(lines[done:start]).strip("\n"))
            yield Passage("log", log)
            done = end
    yield Passage("typed", "\n".join(lines[done:]).strip("\n"))


def _machine_runs(lines: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Yield where each run of lines starts and ends that reads like a program's output."""
    start = None
    end = 0
    sentences = 0
    for index, line in enumerate(lines):
        if not line.strip():
            continue
        if not _is_sentence(line):
            start = index if start is None else start
            end = index + 1
            sentences = 0
        elif start is not None:
            sentences += 1
            starts_paragraph = not lines[index - 1].strip() and not line[0].isspace()
            if starts_paragraph or sentences >= SENTENCES_THAT_END_A_LOG:
                yield start, end
                start = None
    if start is not None:
        yield start, end


def _is_sentence(line: str) -> bool:
    words = _CODE_SPAN.sub("code", line).translate(_PUNCTUATION).split()
    plain = sum(len(word) for word in words if word.isalpha())
    return plain > 0 and plain >= PLAIN_SHARE * sum(map(len, words))


def _start_of(text: str, size: Size) -> str:
    """Return as many whole lines as fit, or else the start of the first."""
    start = text[: size.characters]
    lines = start.split("\n")
    return "\n".join(lines[: min(size.lines, len(lines) - 1)]).rstrip() or start


def _markdown_opening(text: str) -> str:
    """Return the first blocks, ending with none that is cut short or only introduces the next."""
    start = _start_of(text, OPENING)
    blocks = start.split("\n\n")
    if not text[len(start) :].startswith("\n\n"):
        blocks.pop()
    while blocks and ((blocks[-1].startswith("#") and "\n" not in blocks[-1]) or blocks[-1].endswith(":")):
        blocks.pop()
    opening = "\n\n".join(blocks)
    return opening if len(opening) > len(start) // 3 else start
