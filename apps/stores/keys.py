"""Step keys, which links and comments hang on, so they never depend on position or time."""

import hashlib
import re

import msgspec
import xxhash

_SAFE = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.:-]{0,79}")


_encode = msgspec.msgpack.Encoder().encode


def digest(data: bytes) -> int:
    """A hash that fits a signed 64-bit column. Stored rows are found by it, so it must never change."""
    return int.from_bytes(hashlib.sha1(data, usedforsecurity=False).digest()[:8], signed=True)


def quick_digest(value: object) -> int:
    """Only for telling whether a record has changed. Unlike `digest` it may change, at the cost of rewriting rows."""
    try:
        data = _encode(value)
    except OverflowError:  # A number of more than 64 bits.
        data = msgspec.json.encode(value)
    return xxhash.xxh3_64_intdigest(data) - 2**63


class Keys:
    """Hands out the keys of one session: unique, and safe in a URL path or an HTML id."""

    def __init__(self) -> None:
        self._seen: dict[str, int] = {}

    def native(self, native_id: str) -> str:
        return self._numbered(native_id) if _SAFE.fullmatch(native_id) else self.of(native_id)

    def of(self, *content: str) -> str:
        """A key for a step with no id, from its role and the parts of its content that never change."""
        data = "\0".join(content).encode(errors="replace")
        return self._numbered(hashlib.sha1(data, usedforsecurity=False).hexdigest()[:16])

    def _numbered(self, key: str) -> str:
        count = self._seen[key] = self._seen.get(key, 0) + 1
        return key if count == 1 else f"{key}~{count}"
