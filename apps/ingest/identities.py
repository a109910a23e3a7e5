"""The number by which a session is known again in another source: a copied store, a moved folder or a new machine."""

import re
from collections.abc import Iterable
from itertools import islice

from apps.lib.hashing import digest

NONE = 0  # The session has no identity.

_RANDOM = re.compile(
    r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"  # A UUID.
    r"|(?=\d{0,15}[a-f])[0-9a-f]{16}"
    r"|[0-7][0-9A-HJKMNP-TV-Z]{25}"  # A ULID.
)


def is_random(native_id: str) -> bool:
    """Whether an id is one that nobody can guess, and that no other session has by chance."""
    return bool(_RANDOM.search(native_id))


def identity_of(kind: str, native_id: str, steps: Iterable[tuple[str, int | None]]) -> int:
    """Return a session's identity from its id, and if that is only a name, from its first steps' keys and times too."""
    if is_random(native_id):
        return digest(f"{kind} {native_id}".encode())
    beginning = list(islice(steps, 2))
    if beginning and beginning[0][1]:
        del beginning[1:]
    return digest(f"{kind} {native_id} {beginning}".encode())
