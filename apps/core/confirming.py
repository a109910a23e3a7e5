"""Ties a destructive action to the confirmation that was shown for it.

The page shows what will go, and sends its `fingerprint` back in a hidden field. The function that makes the change
works out again, under its lock, what would go, and calls `require_as_shown` before it removes anything.
"""

import hashlib

from apps.lib.errors import Conflict


class NotAsShown(Conflict):
    """The page catches this, and shows its confirmation again with the present counts."""

    def __init__(self) -> None:
        super().__init__("Nothing was removed, because this is no longer what you were shown. Check it again.")


def fingerprint(what_goes: object) -> str:
    """Of plain values in a fixed order, such as a sorted list of ids with the counts that the page gives."""
    return hashlib.sha256(ascii(what_goes).encode()).hexdigest()


def require_as_shown(shown: str | None, what_goes: object) -> None:
    """`shown` is None for a script, which was shown nothing."""
    if shown is not None and shown != fingerprint(what_goes):
        raise NotAsShown
