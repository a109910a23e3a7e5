"""What a person or the agent said, shortened for the summary."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from apps.sessions.models import Step
from apps.stores.asks import hands_over_a_plan

HEADING_CHARACTERS = 220
GIST_CHARACTERS = 240
EXCERPT_CHARACTERS = 1_200
EXCERPT_LINES = 24
READ_CHARACTERS = 2_000

_LEADING_MARK = re.compile(r"[-*>] |\d{1,3}\. ")
_LINK = re.compile(r"\[([^\[\]]*)\]\([^()\[]*\)")


class Excerpt(NamedTuple):
    text: str
    is_cut: bool


@dataclass
class Said:
    step: Step
    text: str = ""  # `summary.load_words` fills it in.

    @property
    def heading(self) -> str:
        """A prompt's opening. Of a plan, a command or a pasted log, the line that says what it asks."""
        opening = " ".join(self.text[:READ_CHARACTERS].split())
        is_short = len(opening) <= HEADING_CHARACTERS and not hands_over_a_plan(opening)
        if is_short or opening.startswith(self.step.summary.removesuffix("…")):
            return _shortened(opening, HEADING_CHARACTERS) or "A prompt with no text"
        return self.step.summary

    @cached_property
    def gist(self) -> str:
        """A reply's opening as one line, without its headings, tables and blocks of code."""
        opening = self.text[:READ_CHARACTERS]
        kept = []
        is_code = False
        for line in map(str.strip, opening.splitlines()):
            if line.startswith("```"):
                is_code = not is_code
            elif line.strip("-*") and not is_code and not line.startswith(("#", "|")):
                mark = _LEADING_MARK.match(line)
                kept.append(f"· {line[mark.end() :]}" if mark else line)
        text = " ".join(kept).removeprefix("· ").replace("**", "").replace(": · ", ": ")
        return _shortened(_LINK.sub(r"\1", text or opening), GIST_CHARACTERS)

    @property
    def excerpt(self) -> Excerpt:
        """A reply's opening as Markdown, ending with a whole line if it has several."""
        text = self.text.strip()
        lines = text[:EXCERPT_CHARACTERS].split("\n")
        if len(text) <= EXCERPT_CHARACTERS and len(lines) <= EXCERPT_LINES:
            return Excerpt(text, is_cut=False)
        kept = lines[:-1][:EXCERPT_LINES] or [f"{lines[0]}…"]
        while len(kept) > 1 and _only_introduces(kept[-1]):
            kept.pop()
        return Excerpt("\n".join(kept), is_cut=True)


def _shortened(text: str, length: int) -> str:
    """Put a text on one line and end it at a word, outside any `code span`."""
    text = " ".join(text.split())
    if len(text) <= length:
        return text
    kept = text[:length].rpartition(" ")[0] or text[:length]
    if kept.count("`") % 2:
        kept = kept.rpartition("`")[0] or kept
    return f"{kept.rstrip(' .,:·')}…"


def _only_introduces(line: str) -> bool:
    """Whether a line says nothing without the next: a blank, a heading or a rule."""
    return not line.strip("-* ") or line.startswith("#") or line.rstrip("* ").endswith(":")
