"""Which findings are worth listing, and in what order."""

from collections.abc import Iterable, Sequence
from math import log2, log10, sqrt

from apps.findings.detectors.mistakes import (
    EVERYDAY_KEYS,
    GUESSED_PATH_KEY,
    LINT_RULE_OPENING,
    MISSING_FILE_OPENING,
    SLIP_KEYS,
)
from apps.findings.detectors.titles import CODE_ERROR_OPENING
from apps.findings.examining import fingerprint_of
from apps.findings.models import Kind, State
from apps.findings.tallies import Tally

RECURRING_SESSIONS = 3
MOST_RECURRING = 20  # Rows of failures, corrections and waste that nobody has taken up.
MOST_OF_A_FAMILY = 4  # Of those, rows of lint rules, of missing files, or of errors in the code.
FIRST_ROWS = 3
NEARLY_AS_WIDE = 2 / 3
EVERYDAY_WEIGHT = 0.5
SLIP_WEIGHT = 0.25
CAME_BACK_WEIGHT = 2

_MISTAKES = (Kind.FAILURE, Kind.CORRECTION)
_LISTED_AT_ONCE = {Kind.SECRET: 20, Kind.RISK: 3, Kind.WATCH: 2}  # With how many sessions of a failure one is worth.
_EVERYDAY = frozenset(fingerprint_of(Kind.FAILURE, key) for key in EVERYDAY_KEYS)
_SLIPS = frozenset(fingerprint_of(Kind.FAILURE, key) for key in (*SLIP_KEYS, GUESSED_PATH_KEY))
_SETTLED = (State.FIXED, State.IGNORED)


def ranked(tallies: Iterable[Tally]) -> list[Tally]:
    """Keep the findings that deserve a row, the most important first and the fixed and ignored ones last."""
    ordered = sorted(tallies, key=lambda tally: (-importance(tally), tally.finding.pk))
    listed = _shortlist(ordered)
    active = [tally for tally in listed if tally.state not in _SETTLED]
    settled = [tally for tally in listed if tally.state in _SETTLED]
    return _with_widest_first(active) + settled


def is_worth_listing(tally: Tally) -> bool:
    return _is_always_listed(tally) or tally.sessions >= RECURRING_SESSIONS


def importance(tally: Tally) -> float:
    """Weigh a finding in sessions. More people, more lost and coming back each raise that by a factor."""
    weight = _spread(tally) * (1 + log2(max(tally.people, 1)) / 4) * (1 + _loss(tally))
    return weight * CAME_BACK_WEIGHT if tally.state == State.CAME_BACK else weight


def _spread(tally: Tally) -> float:
    """Count a finding's sessions. What matters at its first sight starts higher and grows more slowly."""
    kind = Kind(tally.finding.kind)
    if kind in _LISTED_AT_ONCE:
        share_that_ran = 1 - tally.refused / tally.occurrences
        return _LISTED_AT_ONCE[kind] * sqrt(tally.sessions) * (1 + share_that_ran) / 2
    if _is_slip(tally):
        return tally.sessions * SLIP_WEIGHT
    if kind == Kind.WASTE or _is_everyday(tally):
        return tally.sessions * EVERYDAY_WEIGHT
    return tally.sessions


def _loss(tally: Tally) -> float:
    """Rate what each session lost from 0 to 1, which is nine minutes or nine dollars."""
    minutes = (tally.lost_ms or 0) / 60_000
    dollars = (tally.lost_microdollars or 0) / 1_000_000
    return min(log10(1 + max(minutes, dollars) / tally.sessions), 1)


def _shortlist(ordered: Sequence[Tally]) -> list[Tally]:
    """Where few mistakes recur, as in a small team, one that is in two sessions gets a row too."""
    mistakes = [tally for tally in ordered if tally.finding.kind in _MISTAKES and not _is_everyday(tally)]
    recurring = [tally for tally in ordered if is_worth_listing(tally) and not _is_always_listed(tally)]
    recurring = [tally for tally in recurring if not _repeats_another(tally, mistakes)]
    recurring = _without_lesser_slips(recurring)
    for opening in (LINT_RULE_OPENING, MISSING_FILE_OPENING, CODE_ERROR_OPENING):
        recurring = _with_few_of(opening, recurring)
    room = max(FIRST_ROWS - sum(tally.sessions >= RECURRING_SESSIONS for tally in mistakes), 0)
    twice = [tally for tally in mistakes if tally.sessions == RECURRING_SESSIONS - 1]
    chosen = {tally.finding.pk for tally in [*recurring[:MOST_RECURRING], *_widest(recurring), *twice[:room]]}
    return [tally for tally in ordered if tally.finding.pk in chosen or _is_always_listed(tally)]


def _without_lesser_slips(ordered: Sequence[Tally]) -> list[Tally]:
    """A lead can do little about an agent's slips, so they get a row only when little else is as common."""
    others = [tally.sessions for tally in ordered if not _is_slip(tally)]
    fewest = max(others, default=0) * NEARLY_AS_WIDE
    return [tally for tally in ordered if not _is_slip(tally) or tally.sessions >= fewest]


def _with_few_of(opening: str, ordered: Sequence[Tally]) -> list[Tally]:
    """Keep the findings whose titles open alike from filling the list."""
    family = [tally for tally in ordered if tally.title.startswith(opening)]
    family.sort(key=_spread, reverse=True)
    surplus = {tally.finding.pk for tally in family[MOST_OF_A_FAMILY:]}
    return [tally for tally in ordered if tally.finding.pk not in surplus]


def _with_widest_first(ordered: Sequence[Tally]) -> list[Tally]:
    """Keep a crowd of secrets and risks from pushing the commonest mistakes out of the first rows."""
    first = {tally.finding.pk for tally in _widest(ordered)}
    others = [tally.finding.pk for tally in ordered if tally.finding.pk not in first]
    first.update(others[: FIRST_ROWS - len(first)])
    return sorted(ordered, key=lambda tally: tally.finding.pk not in first)


def _widest(ordered: Sequence[Tally]) -> list[Tally]:
    """Return the two mistakes with the widest spread, and the third if it comes close to the first.

    One that is in far more sessions takes the third place, however little it weighs.
    """
    mistakes = [tally for tally in ordered if tally.finding.kind in _MISTAKES]
    widest = sorted(mistakes, key=_spread, reverse=True)[:FIRST_ROWS]
    if len(widest) == FIRST_ROWS and _spread(widest[-1]) < _spread(widest[0]) * NEARLY_AS_WIDE:
        widest.pop()
    commonest = max(mistakes, key=lambda tally: tally.sessions, default=None)
    if commonest and commonest not in widest:
        third = widest[FIRST_ROWS - 1 :]
        if not third or third[0].sessions < commonest.sessions * NEARLY_AS_WIDE:
            widest[FIRST_ROWS - 1 :] = [commonest]
    return widest


def _repeats_another(tally: Tally, mistakes: Sequence[Tally]) -> bool:
    """Whether an everyday kind has nothing but one exact mistake's occurrences, as when one lint rule is all."""
    if not _is_everyday(tally):
        return False
    extent = (tally.occurrences, tally.first_at, tally.last_at)
    return any(extent == (other.occurrences, other.first_at, other.last_at) for other in mistakes)


def _is_always_listed(tally: Tally) -> bool:
    finding = tally.finding
    return finding.kind in _LISTED_AT_ONCE or finding.state != State.OPEN or finding.assignee_id is not None


def _is_slip(tally: Tally) -> bool:
    return tally.finding.fingerprint in _SLIPS


def _is_everyday(tally: Tally) -> bool:
    return tally.finding.fingerprint in _EVERYDAY
