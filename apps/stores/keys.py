"""Step keys, which links and comments hang on, so they never depend on position or time."""

import hashlib
import re
from collections import Counter

_SAFE = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.:-]{0,79}")


def digest(data: bytes) -> int:
    """A hash that fits a signed 64-bit column."""
    return int.from_bytes(hashlib.sha1(data, usedforsecurity=False).digest()[:8], signed=True)


class Keys:
    """Hands out the keys of one session: unique, and safe in a URL path or an HTML id."""

    def __init__(self) -> None:
        self._seen: Counter[str] = Counter()

    def native(self, native_id: str) -> str:
        return self._numbered(native_id) if _SAFE.fullmatch(native_id) else self.of(native_id)

    def of(self, *content: str) -> str:
        """A key for a step with no id, from its role and the parts of its content that never change."""
        data = "\0".join(content).encode(errors="replace")
        return self._numbered(hashlib.sha1(data, usedforsecurity=False).hexdigest()[:16])

    def _numbered(self, key: str) -> str:
        self._seen[key] += 1
        return key if self._seen[key] == 1 else f"{key}~{self._seen[key]}"
