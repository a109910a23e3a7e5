"""Step keys, which links and comments hang on, so they never depend on position or time."""

import hashlib
import re

_SAFE = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.:-]{0,79}")


class Keys:
    """Hands out the keys of one session: unique, and safe in a URL path or an HTML id."""

    def __init__(self) -> None:
        self._seen: dict[str, int] = {}

    def native(self, native_id: str) -> str:
        return self._numbered(native_id) if _SAFE.fullmatch(native_id) else self.of(native_id)

    def of(self, *content: str) -> str:
        """Make a key for a step with no id, from its role and the parts of its content that never change."""
        data = "\0".join(content).encode(errors="replace")
        return self._numbered(hashlib.sha1(data, usedforsecurity=False).hexdigest()[:16])

    def _numbered(self, key: str) -> str:
        count = self._seen.get(key, 0) + 1
        self._seen[key] = count
        return key if count == 1 else f"{key}~{count}"
