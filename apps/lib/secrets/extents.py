"""Where a value ends. Punctuation belongs to it, unless what stands before it on its line says otherwise."""

import re
from functools import cached_property
from typing import NamedTuple

from apps.lib.secrets.rules import Span

LONGEST_LEAD = 240
LONGEST_WORD = 400  # How much of a bare value is read before it is known to be a secret.

_ORIGIN = (
    r"(?:[^\s:=]{1,200}:|[\w.-]{1,60} +\| ?| {0,12}\d+ )?[+<>-]?"  # Such as the file or container that it is from.
)
_LINE_START = re.compile(
    rf"{_ORIGIN}(?P<indent>[ \t]*)(?:(?:[-*#>;]|//) *){{0,3}}"
    r"(?:(?:export|ENV|ARG|set|declare -x|readonly|local|env) +|Environment=|\$env:|//\S+:)?"
)
_QUOTES = ('"', "'", "`")
_QUOTED_OR_OPEN = re.compile(r"""\\.|(["`]|(?<![A-Za-z0-9])')(?:\\.|(?!\1)[^\\])*(?P<closed>\1)?""")
_OPENING_QUOTE = re.compile(r"""(?:[bBrRuUfLNE@]|br|rb)?(\\*(?:\"\"\"|'''|["'`]))""")
_GOES_ON = re.compile(r"[,;)&|]*[^\s,;)&|]")
_VARIABLE = re.compile(r"\$\{?\w+\}?")
_WORD = re.compile(r"\S*")
_NEXT_PAIR = (
    r"(?:[A-Z][a-z]{2,}+(?: ?[A-Za-z]++){0,3}|[a-z]{3}[a-z_.]++(?:[A-Z][a-z]++)*|[A-Z_]{3,}|uid|db)="
    r"""(?![^\s;,&"']*[!^*(#)])"""
)
_CLOSING_TAG = re.compile(r"</[A-Za-z][\w:.-]{2,}>|\]\]><")
_ENDS_COMMAND = re.compile(r"(?:;|&&)(?= +\S)")
_ENDS_PAIR = re.compile(rf"(?:[;,&]|&amp;){_NEXT_PAIR}|; {_NEXT_PAIR}|{_ENDS_COMMAND.pattern}")
_ENDS_PARAMETER = re.compile(r"&(?:amp;)?[\w.%\[\]-]{1,40}=")
_ENDS_IN_LONG_LINE = re.compile(r"""\\*["'][,}\])]""")
_END_OF_LONG_WORD = re.compile(r"""\s|["'`](?:[\s,}\])]|$)""")
_ESCAPED_NEWLINE = re.compile(r"\\+[nr]")
_REST_OF_LINE = re.compile(r"[ \t\r]*(?:\n|$)|[ \t]+(?:#|//|\\\r?\n)")


class Lead:
    """What stands on its line before a name."""

    def __init__(self, text: str, position: int) -> None:
        start = max(0, position - LONGEST_LEAD)
        newline = text.rfind("\n", start, position)
        self.is_whole = newline >= 0 or start == 0
        self.text = text[max(start, newline + 1) : position]

    @cached_property
    def indent(self) -> str | None:
        """The indent of a name that starts its line, as a setting's does. None for any other."""
        line_start = _LINE_START.fullmatch(self.text) if self.is_whole else None
        return line_start["indent"] if line_start else None

    @property
    def starts_line(self) -> bool:
        return self.indent is not None

    @cached_property
    def _innermost_string(self) -> tuple[str, str]:
        """The quote of the string that the name is in, and that string so far. Without one, the whole lead."""
        if not self.is_whole:
            return (self.text[-1], "") if self.text.endswith(_QUOTES) else ("", self.text)
        quote = ""
        inside = self.text
        for _ in _QUOTES:
            strings = list(_QUOTED_OR_OPEN.finditer(inside))
            if not strings or not strings[-1][1] or strings[-1]["closed"]:
                break
            quote = strings[-1][1]
            inside = strings[-1][0][1:]
        return quote, inside

    @property
    def open_quote(self) -> str:
        return self._innermost_string[0]

    @property
    def starts_string(self) -> bool:
        return bool(self.open_quote) and not self._innermost_string[1]

    @property
    def in_brackets(self) -> bool:
        inside = self._innermost_string[1]
        return sum(map(inside.count, "([{")) > sum(map(inside.count, ")]}"))

    @property
    def in_query(self) -> bool:
        return self.text.endswith(("?", "&", "&amp;")) and not self.text.endswith("&&")


class Value(NamedTuple):
    start: int
    text: str
    quoted: bool

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def span(self) -> Span:
        return self.start, self.end


def value_at(text: str, start: int, lead: Lead, *, whole_word: bool = False) -> Value:
    """The value that starts here. With `whole_word`, as in an env file, only white space ends a bare one."""
    opening = _OPENING_QUOTE.match(text, start)
    if opening and (quoted := _quoted_value(text, opening.end(), opening[1], lead)):
        goes_on = whole_word and not lead.open_quote and _GOES_ON.match(text, quoted.end + len(opening[1]))
        if not goes_on or " " in quoted.text or _VARIABLE.fullmatch(quoted.text):
            return quoted
    return _bare_value(text, start, lead, whole_word)


def end_of_long_word(text: str, position: int) -> int:
    """Where a bare value really ends that was too long to be read whole."""
    word_end = _END_OF_LONG_WORD.search(text, position)
    return word_end.start() if word_end else len(text)


def ends_the_string(lead: Lead, text: str, position: int) -> bool:
    """Whether a quote stands here that opens no value, as in "password=" + typed + "&"."""
    is_at_quote = text.startswith(_QUOTES, position) and text[position] == lead.open_quote
    return is_at_quote and not text[position + 1 : position + 2].isalnum()


def ends_line(text: str, position: int) -> bool:
    """Whether nothing but a comment follows."""
    return bool(_REST_OF_LINE.match(text, position))


def _quoted_value(text: str, start: int, quote: str, lead: Lead) -> Value | None:
    """The value up to the closing quote; None without one. A quote that is doubled, escaped or in a word is text."""
    if len(quote) == 3 and quote[0] != "\\":
        end = text.find(quote, start)
        return Value(start, text[start:end], True) if end >= 0 else None
    word = _word_at(text, start)
    inside, closing, after = word.rpartition(quote)
    if lead.starts_line and closing and not after and f",{quote}" not in inside and ends_line(text, start + len(word)):
        return Value(start, inside, True)
    rest = _quoted_rest(quote).match(text, start)
    return Value(start, rest[1], True) if rest else None


def _quoted_rest(quote: str) -> re.Pattern[str]:
    mark = re.escape(quote)
    if len(quote) > 1:
        return re.compile(rf"([^\n]{{0,{LONGEST_WORD}}}?)(?<!\\){mark}")
    inner = rf"""\\.|{mark}{mark}|'\\''|'"'"'"""
    return re.compile(rf"([^\n\\{mark}]*+(?:(?:{inner})[^\n\\{mark}]*+){{0,200}}){mark}(?![A-Za-z0-9])")


def _bare_value(text: str, start: int, lead: Lead, whole_word: bool) -> Value:
    word = _word_at(text, start)
    if not whole_word:
        enders = [_CLOSING_TAG, _ENDS_PARAMETER if lead.in_query else _ENDS_PAIR]
    else:
        enders = [] if ends_line(text, start + len(word)) else [_ENDS_COMMAND]
    if lead.open_quote:
        enders.append(re.compile(rf"\\*{lead.open_quote}(?=[,;:.)\]}}>]{{0,4}}(?:[\s\"']|$)|[,)}}\]]\w+[:=(]|/?>)"))
    elif not lead.is_whole:
        enders.append(_ENDS_IN_LONG_LINE)
    if "\\n" in lead.text:
        enders.append(_ESCAPED_NEWLINE)
    end = start + len(word)
    for ender in enders:
        found = ender.search(text, start, end + 40)
        if found and found.start() < end:
            end = found.start()
    word = text[start:end]
    return Value(start, word if whole_word else _without_closers(word, lead), False)


def _without_closers(word: str, lead: Lead) -> str:
    if word.endswith("):") and word[:-2].isidentifier():  # A function's last parameter.
        return word[:-2]
    if lead.in_brackets:
        closers = len(word) - len(word.rstrip(",;)]}"))
        own = sum(map(word.count, "([{")) - sum(map(word[: len(word) - closers].count, ")]}"))
        return word[: len(word) - closers + max(0, min(own, closers))]
    return word.removesuffix(";") if lead.text.rstrip().endswith(";") else word


def _word_at(text: str, start: int) -> str:
    word = _WORD.match(text, start, start + LONGEST_WORD)
    return word[0] if word else ""
