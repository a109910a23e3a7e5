"""Registering a repository, by its folder on this machine or by its URL."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from django.db import transaction

from apps.accounts.access import require_admin
from apps.accounts.audit import audit
from apps.accounts.models import User
from apps.lib.errors import Conflict, Invalid
from apps.lib.paths import is_absolute
from apps.repositories import git, mirrors
from apps.repositories.git import GitError
from apps.repositories.jobs import read_repositories
from apps.repositories.models import Repository
from apps.sources.access import can_read
from apps.sources.managing import check_owner, check_settings
from apps.sources.models import Source, Visibility
from apps.stores.discovery import real_folder
from apps.stores.registry import REPOSITORY

MAX_ADDRESS = 500

_URL = re.compile(r"(?P<scheme>[a-zA-Z][\w+.-]*)://(?:(?P<user>.*)@)?(?P<place>[^@?#]*)(?:[?#].*)?")
_HOST_AND_PATH = re.compile(r"(?:\w[\w.-]*|\[[\da-fA-F:]+\])(?::\d{1,5})?/\S+")
_SCP = re.compile(r"(?:(?P<user>\w[\w.-]*)(?::[^@]*)?@)?(?P<place>\w[\w.-]+:[^\s:@-][^\s@]*)")
_WHAT_WORKS = "Give a folder on the server, or a URL such as https://host/team/shop.git or git@host:team/shop.git."


class Place(NamedTuple):
    address: str  # A repository's top folder, or a URL with no secret in it.
    is_url: bool


@transaction.atomic
def add_repository(
    address: str,
    *,
    by: User | None,
    owner: User | None = None,
    visibility: str = Visibility.TEAM,
    sample: bool = False,
) -> Repository:
    """Register a repository, and ask for it to be read. Adding it again changes no setting.

    `by` is None for the command line.
    """
    if by:
        require_admin(by)
    place = place_of(address)
    if visibility != Visibility.TEAM:
        owner = owner or by
    settings = {"name": _name_of(place), "owner": owner, "visibility": visibility, "sample": sample}
    check_settings(Source(**settings))
    check_owner(Source(**settings))
    source, is_new = Source.objects.get_or_create(kind=REPOSITORY, path=place.address, machine="", defaults=settings)
    if is_new:
        Repository.objects.create(source=source, is_mirror=place.is_url)
        audit(by, "source.add", source, source.pk, visibility=str(visibility))
    elif by and not can_read(source, by):
        raise Conflict("That repository is a source already, and its owner has not shared it.")
    else:
        # A partial clone may have more files by now.
        source.repository.commits.update(is_linked=False)
    read_repositories.ask()
    return source.repository


def require_answer(address: str) -> None:
    """Refuse a URL at which no repository answers, for a person who will not wait for the fetch."""
    place = place_of(address)
    if place.is_url:
        try:
            mirrors.reach(place.address)
        except GitError as error:
            raise Invalid("address", f"It could not be fetched, so it was not added: {error}.") from None


def place_of(address: str) -> Place:
    """Check an address. No refusal repeats a URL, which may hold a password."""
    address = address.strip()
    if not address or len(address) > MAX_ADDRESS or not address.isprintable():
        raise Invalid("address", _WHAT_WORKS)
    if address.startswith("file:///"):
        return Place(address.rstrip("/"), is_url=True)
    if url := _URL.fullmatch(address):
        return Place(_without_secrets(url), is_url=True)
    if is_absolute(address) or ":" not in address or os.path.isdir(address):
        return Place(str(_top_folder(real_folder(Path(address)))), is_url=False)
    if scp := _SCP.fullmatch(address):
        return Place("@".join(filter(None, [scp["user"], scp["place"].rstrip("/")])), is_url=True)
    raise Invalid("address", _WHAT_WORKS)


def _without_secrets(url: re.Match[str]) -> str:
    """Only ssh keeps its user. Over HTTP that is often a token."""
    scheme = url["scheme"].lower()
    place = url["place"].rstrip("/")
    if scheme not in git.PROTOCOLS or not _HOST_AND_PATH.fullmatch(place):
        raise Invalid("address", _WHAT_WORKS)
    user = (url["user"] or "").partition(":")[0]
    if scheme == "ssh" and re.fullmatch(r"\w[\w.-]*", user):
        return f"ssh://{user}@{place}"
    return f"{scheme}://{place}"


def _top_folder(folder: Path) -> Path:
    """Return the main checkout of the repository that a folder lies in, or the repository itself if it is bare."""
    if not os.path.isdir(folder):
        raise Invalid("address", f"{folder} is not a folder that can be read. {_WHAT_WORKS}")
    try:
        common = git.run(folder, "rev-parse", "--git-common-dir", upwards=True).removesuffix("\n")
    except GitError as error:
        raise Invalid("address", f"{folder} cannot be read as a repository: {error}.") from None
    top = real_folder(folder / common)
    return top.parent if top.name == ".git" else top


def _name_of(place: Place) -> str:
    last_part = re.split(r"[/\\:]", place.address.removesuffix("/.git"))[-1]
    return last_part.removesuffix(".git").strip()[:200] or "Repository"
