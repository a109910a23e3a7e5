from contextlib import suppress

from django import template

from apps.accounts.models import User
from apps.lib.errors import Conflict, NotFound
from apps.repositories.addresses import COMMIT_URL, PULL_URL, pull_address
from apps.repositories.behind import FoundCommit, find_commit
from apps.repositories.pulls import FoundPull, find_pull

register = template.Library()


@register.simple_tag
def commit_named(text: str, user: User) -> FoundCommit | None:
    """Find the commit that a search's text names, by its hash or by its address on the git host."""
    address = COMMIT_URL.match(text.strip())
    with suppress(NotFound, Conflict):
        return find_commit(user, address[1] if address else text.strip())
    return None


@register.simple_tag
def pull_named(text: str, user: User) -> FoundPull | None:
    """Find the pull request whose address a search's text is."""
    if match := PULL_URL.match(text.strip()):
        address = pull_address(match)
        with suppress(NotFound):
            return find_pull(user, address.remote, address.number)
    return None
