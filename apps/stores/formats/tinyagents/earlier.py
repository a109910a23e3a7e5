"""What a resumed reading knows of a thread up to the checkpoint at which it starts, which it reads again."""

from typing import NamedTuple

from msgspec import Struct

from apps.stores.records import Tokens

Namespace = tuple[str, ...]


class Total(NamedTuple):
    """The running total of tokens in one state of the main graph."""

    meaning: str  # Of its checkpoint.
    tokens: Tokens
    is_fork: bool


class Earlier(Struct):
    thread_id: str = ""
    keys: set[str] = set()
    parents: dict[str, tuple[str, Namespace]] = {}  # By id, the key and namespace of its latest checkpoint.
    endings: set[int] = set()  # The checksums of the main graph's message lists.
    runs: set[tuple[Namespace, str | None]] = set()
    paused: set[Namespace] = set()
    is_trimmed: bool = False
    is_copy: bool = False
    has_usage: bool = False  # A message has its own, so the running total is not needed.
    totals: list[Total] = []  # The last fork's and the last of all.
    writes: int = 0  # A digest of their entries in the ledger.
