"""Which findings are worth listing, and in what order."""

from collections.abc import Iterable

from apps.findings.models import Kind
from apps.findings.tallies import Tally


def ranked(tallies: Iterable[Tally]) -> list[Tally]:
    """Keep the findings that deserve a row, the most important first."""
    return sorted(filter(is_worth_listing, tallies), key=lambda tally: (-importance(tally), tally.finding.pk))


def is_worth_listing(tally: Tally) -> bool:
    return tally.finding.kind in (Kind.RISK, Kind.SECRET, Kind.WATCH) or tally.sessions >= 3


def importance(tally: Tally) -> float:
    return tally.sessions * tally.people
