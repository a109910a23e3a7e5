"""Marking the words of a search in a step that it found."""

import html
import re

from django.utils.html import conditional_escape
from django.utils.safestring import mark_safe

MAX_WORDS, MAX_WORD_LENGTH = 20, 200

_TERM = re.compile(r'(-?)((?:person|project|agent|tool|file|model|kind|is|after|before):)?(?:"([^"]*)"?|(\S+))')
_TEXT_BETWEEN_TAGS = re.compile(r"(^|>)([^<]+)")


def words_of(query: str) -> re.Pattern[str] | None:
    """Matches the query's words and phrases, but not those that it excludes or its filters."""
    terms = [phrase or word for minus, name, phrase, word in _TERM.findall(query) if not minus and not name]
    longest_first = sorted(terms[:MAX_WORDS], key=len, reverse=True)
    patterns = [r"\s+".join(map(re.escape, term[:MAX_WORD_LENGTH].split())) for term in longest_first]
    return re.compile("|".join(filter(None, patterns)), re.IGNORECASE) if any(patterns) else None


def marked(text: str, words: re.Pattern[str] | None) -> str:
    """`text` may be safe HTML, whose tags are left alone."""
    if not words:
        return text

    def mark(run: re.Match[str]) -> str:
        parts = re.split(f"({words.pattern})", html.unescape(run[2]), flags=words.flags)
        escaped = map(html.escape, parts)
        return run[1] + "".join(f"<mark>{part}</mark>" if at % 2 else part for at, part in enumerate(escaped))

    return mark_safe(_TEXT_BETWEEN_TAGS.sub(mark, conditional_escape(text)))
