"""The addresses of pull requests on GitHub, GitLab, Bitbucket, Gitea and Azure, and of our own pages for them."""

import re
from typing import NamedTuple

from django.urls import reverse

from apps.lib.remotes import remote_of

HASH = re.compile(r"[0-9a-f]{7,64}")
COMMIT_URL = re.compile(r"https?://\S+/commits?/([0-9a-f]{7,64})\b")
PULL_URL = re.compile(
    r"(?P<repository>https?://\w[\w.-]{0,79}(?::\d{1,5})?(?:/[\w.~%+-]{1,64}){2,6}?)"
    r"/(?:-/)?(?:pull|pulls|merge_requests|pull-requests|pullrequest)/(?P<number>\d{1,9})\b",
    re.ASCII,
)
_HOST = re.compile(r"(?:\w[\w-]*(?:\.[\w-]+)+(?::\d+)?|\w[\w-]*:\d+)/")
_MERGE_SUBJECT = re.compile(
    r"^Merge pull request #(\d{1,9}) |^Merged PR (\d{1,9}):|\((?:pull request )?#(\d{1,9})\)(?:$| from )"
)
_MERGE_BODY = re.compile(r"^See merge request \S*!(\d{1,9})$", re.MULTILINE)


class PullAddress(NamedTuple):
    url: str
    remote: str
    number: int


def pull_address(match: re.Match[str]) -> PullAddress:
    """Read a match of `PULL_URL`."""
    return PullAddress(match[0], remote_of(match["repository"]).lower(), int(match["number"]))


def commit_in(text: str) -> str | None:
    """Return the hash that a person typed, by itself or as a commit's address on the git host."""
    text = text.strip()
    if HASH.fullmatch(text.lower()):
        return text.lower()
    match = COMMIT_URL.match(_with_scheme(text))
    return match[1] if match else None


def pull_in(text: str) -> PullAddress | None:
    """Read the address of a pull request that a person typed."""
    match = PULL_URL.match(_with_scheme(text.strip()))
    return pull_address(match) if match else None


def _with_scheme(text: str) -> str:
    """Put back the `https://` that browsers hide, where the text begins with a host."""
    return f"https://{text}" if _HOST.match(text) else text


def pull_merged_by(subject: str, body: str) -> int | None:
    """Return the number of the pull request that a commit merges or squashes, from the message that hosts give it."""
    match = _MERGE_SUBJECT.search(subject) or _MERGE_BODY.search(body)
    return int(match[match.lastindex or 0]) if match else None


def commit_page(sha: str) -> str:
    return reverse("repositories:commit", args=[sha])


def pull_page(remote: str, number: int) -> str:
    return reverse("repositories:pull", args=[remote, number])
