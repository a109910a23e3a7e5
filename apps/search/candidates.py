"""Which entries may hold a term, as far as the index can tell. Only reading an entry proves that it does."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from apps.search import vocabulary
from apps.search.engines import Span, engine
from apps.search.query import Term
from apps.search.words import LONGEST_WORD, OVERLAP, words_in
from apps.sessions.ids import packed_id, session_id_of

MOST_EXPANSIONS = 1000  # A fragment of more words than this is so common that reading finds it sooner.
FEW_ENOUGH_TO_READ = 50
COMMON = 10_000  # Entries. A word in more of them can fill a page of results as a whole word alone.


class Ids:
    """Entry ids in order, so that those of one session are a slice."""

    def __init__(self, ids: Iterable[int] = ()) -> None:
        self.all = sorted(ids)

    def __len__(self) -> int:
        return len(self.all)

    def of(self, session_id: int) -> list[int]:
        start = bisect_left(self.all, packed_id(session_id, 0))
        return self.all[start : bisect_left(self.all, packed_id(session_id + 1, 0), start)]

    @cached_property
    def counts(self) -> dict[int, int]:
        """Count the ids of each session that has any."""
        counts = {}
        start = 0
        while start < len(self.all):
            session_id = session_id_of(self.all[start])
            end = bisect_left(self.all, packed_id(session_id + 1, 0), start)
            counts[session_id] = end - start
            start = end
        return counts

    def has_title_of(self, session_id: int) -> bool:
        title = packed_id(session_id, 0)
        at = bisect_left(self.all, title)
        return at < len(self.all) and self.all[at] == title


@dataclass(frozen=True, slots=True)
class Candidates:
    whole: Ids  # These have the words as whole words, and come first.
    possible: Ids | None  # No other entry can match. None: any can.
    certain: bool  # Every possible entry does match.
    plain: bool  # Every whole entry does.
    skipped: bool = False  # The index was not asked what is possible.

    @property
    def sure(self) -> Ids:
        """The entries that match without being read."""
        if self.certain and self.possible is not None:
            return self.possible
        return self.whole if self.plain else Ids()


def look_up(term: Term, span: Span, *, skip_common: bool) -> Candidates:
    """The term's inner words are whole words of any text that holds it. Its first and last may be parts of words."""
    words = words_in(term.folded)
    inner, fragments = [], []
    for word in words:
        starts, ends = word.start() > 0, word.end() < len(term.folded)
        if starts and ends and len(word[0]) <= LONGEST_WORD:
            inner.append(word[0])
        elif len(word[0]) > OVERLAP:
            fragments.append(word[0][:OVERLAP])
        else:
            fragments.append(" " * starts + word[0] + " " * ends)
    whole = engine().holding_all([word[0] for word in words], span) if words else []
    plain = [word[0] for word in words] == [term.folded]
    if skip_common and len(whole) > COMMON:
        return Candidates(Ids(whole), None, certain=False, plain=plain, skipped=True)
    possible = set(engine().holding_all(inner, span)) if inner else None
    for fragment in sorted(fragments, key=len, reverse=True):
        if possible is not None and len(possible) <= FEW_ENOUGH_TO_READ:
            break
        if (expansions := vocabulary.containing(fragment, MOST_EXPANSIONS)) is not None:
            holding = engine().holding_any(expansions, span)
            possible = set(holding) if possible is None else possible.intersection(holding)
    if possible is None:
        return Candidates(Ids(whole), None, certain=False, plain=plain)
    return Candidates(Ids(whole), Ids(possible), certain=fragments == [term.folded], plain=plain)


def common_to(parts: Sequence[Candidates]) -> Candidates:
    """With no parts, every entry."""
    known = [part.possible for part in parts if part.possible is not None]
    whole = _intersection([part.whole for part in parts]) if parts else Ids()
    possible = _intersection(known) if known else None
    return Candidates(whole, possible, all(part.certain for part in parts), all(part.plain for part in parts))


def _intersection(sets: Sequence[Ids]) -> Ids:
    smallest, *others = sorted(sets, key=len)
    return Ids(set(smallest.all).intersection(*(other.all for other in others))) if others else smallest
