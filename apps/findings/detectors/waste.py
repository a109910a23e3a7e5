"""Waste: loops, and commits made with checks failing or not run."""

from collections.abc import Iterator

from apps.findings.detectors.careless_commits import careless_commits
from apps.findings.detectors.loops import loops
from apps.findings.examining import Detector, Reading, Sighting
from apps.outcomes.rules import current_rules

VERSION = 1


def find(reading: Reading) -> Iterator[Sighting]:
    if reading.session.has_text:
        yield from loops(reading)
        yield from careless_commits(reading)


DETECTOR = Detector("waste", lambda: f"{VERSION}.{current_rules().version}", find)
