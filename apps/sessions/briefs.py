"""A session's outcome in brief, for lists. `apps.outcomes` works it out, and config/parts.py names its function."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal, NamedTuple

from django.utils.module_loading import import_string

from apps.accounts.models import User

Verdict = Literal["passed", "failed", "unknown"]

CSV_FIELDS = (
    "tests", "lint", "types", "build", "checks_failing", "edited_after_check", "unchecked", "corrections", "commits",
    "pull_requests",
)  # fmt: skip


class Note(NamedTuple):
    words: str
    tone: str = ""


@dataclass(frozen=True, slots=True)
class Brief:
    tests: Verdict | None  # Of the last run, or of a failure that still stands. None: none ran.
    lint: Verdict | None
    types: Verdict | None
    build: Verdict | None
    checks_failing: bool
    edited_after_check: bool
    unchecked: bool
    corrections: int | None
    commits: int
    pull_requests: int
    notes: tuple[Note, ...]  # The same in a few words.


def briefs_of(session_ids: Collection[int], user: User) -> dict[int, Brief]:
    """Fetch these sessions' outcomes in a fixed number of queries. One that is not yet worked out has no entry."""
    briefs: dict[int, Brief] = import_string(import_string("config.parts.SESSION_BRIEFS"))(session_ids, user)
    return briefs


def csv_values(brief: Brief | None) -> dict[str, object]:
    return {name: getattr(brief, name) if brief else None for name in CSV_FIELDS}
