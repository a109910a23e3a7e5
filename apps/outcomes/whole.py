"""What all of a session's prompts add up to, which stands beside them in the summary."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from apps.lib.paths import is_absolute
from apps.outcomes.summary import ChangedFile, Part
from apps.repositories.shipped import ShippedCommit, ShippedPull

LISTED = 8  # Of each list, at first sight.


@dataclass(frozen=True, slots=True)
class Whole:
    prompts: int
    files: list[ChangedFile]  # The most changed first, and those outside the project last.
    commits: list[ShippedCommit]
    pull_requests: list[ShippedPull]
    more_files: int
    more_commits: list[ShippedCommit]
    more_pull_requests: list[ShippedPull]
    last_answered: Part | None

    @property
    def more_shipped(self) -> int:
        return len(self.more_commits) + len(self.more_pull_requests)


def whole_of(parts: Sequence[Part]) -> Whole:
    files = _files(parts)
    commits = [commit for part in parts for commit in part.commits]
    pulls = [pull for part in parts for pull in part.pull_requests]
    return Whole(
        prompts=len(parts),
        files=files[:LISTED],
        commits=commits[:LISTED],
        pull_requests=pulls[:LISTED],
        more_files=len(files[LISTED:]),
        more_commits=commits[LISTED:],
        more_pull_requests=pulls[LISTED:],
        last_answered=next((part for part in reversed(parts) if part.last_words), None),
    )


def _files(parts: Sequence[Part]) -> list[ChangedFile]:
    totals: dict[str, ChangedFile] = {}
    for part in parts:
        for file in part.files.values():
            before = totals.get(file.path, ChangedFile(file.path, file.step))
            totals[file.path] = replace(file, added=before.added + file.added, removed=before.removed + file.removed)
    return sorted(totals.values(), key=lambda file: (is_absolute(file.path), -file.added - file.removed))
