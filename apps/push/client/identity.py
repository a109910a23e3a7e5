"""This installation's name, and the aliases that stand for what it sends."""

import hashlib
import secrets
import socket
from collections.abc import Iterable
from dataclasses import dataclass
from importlib import metadata

import msgspec

from apps.lib.errors import Invalid
from apps.push.messages import Greeting
from apps.push.models import Identity
from apps.sources.models import Source
from apps.sync.models import DismissedStore


@dataclass(frozen=True, slots=True)
class Sender:
    machine: str
    key: bytes

    @property
    def public_key(self) -> str:
        """What the server knows this machine by."""
        return self.alias("machine")

    def greeting(self, sources: Iterable[str] = ()) -> Greeting:
        return Greeting(self.machine, metadata.version("tracedesk"), sorted(sources), this_identity().withdrawals)

    def alias(self, *parts: object) -> str:
        return self._hash(parts).hex()

    def digest(self, *parts: object) -> int:
        return int.from_bytes(self._hash(parts)[:8], signed=True)

    def alias_of(self, source: Source | DismissedStore) -> str:
        return self.alias("source", source.kind, source.path)

    def _hash(self, parts: tuple[object, ...]) -> bytes:
        return hashlib.blake2b(msgspec.msgpack.encode(parts), key=self.key, digest_size=16).digest()


def this_identity() -> Identity:
    first = {"machine": socket.gethostname().partition(".")[0] or "laptop", "key": secrets.token_bytes(32)}
    return Identity.objects.get_or_create(pk=1, defaults=first)[0]


def this_sender(machine: str | None = None) -> Sender:
    """The name is remembered, since a laptop's host name can change with its network."""
    if machine is not None and not (machine.strip() and machine.isprintable() and len(machine) <= 200):
        raise Invalid("--machine", "Use one line of at most 200 characters.")
    identity = this_identity()
    if machine and machine != identity.machine:
        identity.machine = machine
        identity.save(update_fields=["machine"])
    return Sender(identity.machine, bytes(identity.key))
