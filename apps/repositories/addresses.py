"""The addresses of pull requests on GitHub, GitLab, Bitbucket, Gitea and Azure, and of our own pages for them."""

import re
from typing import NamedTuple

from apps.lib.remotes import remote_of

HASH = re.compile(r"[0-9a-f]{7,64}")
PULL_URL = re.compile(
    r"(?P<repository>https?://[\w.-]{1,100}(?::\d{1,5})?(?:/[\w.~%+-]{1,100}){2,8}?)"
    r"/(?:-/)?(?:pull|pulls|merge_requests|pull-requests|pullrequest)/(?P<number>\d{1,9})\b",
    re.ASCII,
)


class PullAddress(NamedTuple):
    url: str
    remote: str
    number: int


def pull_address(match: re.Match[str]) -> PullAddress:
    """Read a match of `PULL_URL`."""
    return PullAddress(match[0], remote_of(match["repository"]).lower(), int(match["number"]))


def commit_page(sha: str) -> str:
    return f"/commits/{sha}/"


def pull_page(remote: str, number: int) -> str:
    return f"/pulls/{remote}/{number}/"
