from contextlib import suppress

from django import template

from apps.accounts.models import User
from apps.lib.errors import Conflict, NotFound
from apps.repositories.addresses import HASH, commit_in, pull_in
from apps.repositories.behind import FoundCommit, find_commit
from apps.repositories.pulls import FoundPull, find_pull

register = template.Library()


@register.simple_tag
def commit_named(text: str, user: User) -> FoundCommit | None:
    """Find the commit that a search's text names, by its hash or by its address on the git host."""
    if sha := commit_in(text):
        with suppress(NotFound, Conflict):
            return find_commit(user, sha)
    return None


@register.simple_tag
def pull_named(text: str, user: User) -> FoundPull | None:
    """Find the pull request whose address a search's text is."""
    if address := pull_in(text):
        with suppress(NotFound):
            return find_pull(user, address.remote, address.number)
    return None


@register.simple_tag
def address_kind(text: str) -> str:
    """Say what on a git host a search's text is the address of. It is empty for any other text."""
    if commit_in(text) and not HASH.fullmatch(text.strip().lower()):
        return "commit"
    return "pull request" if pull_in(text) else ""
