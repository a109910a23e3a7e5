"""What a `Write` keeps of each change: enough to undo it, and nothing that the new file holds anyway.

These are stored as MessagePack, so a field may be added, with a default, but never renamed.
"""

import hashlib
from pathlib import Path

from msgspec import Struct

from apps.lib.errors import Conflict
from apps.lib.writing import Change, Form, current_bytes

Piece = bytes | tuple[int, int]  # Bytes as they are, or the start and the end of a run in the new file.

WORTH_FINDING_BYTES = 16


class KeptChange(Struct, frozen=True, omit_defaults=True):
    """A change as it is stored. `apps.lib.writing.Change` explains the fields that they share."""

    path: str
    before: list[Piece] | None
    after: bytes | None  # Of a file, only the SHA-256.
    unit: str | None = None  # Whose bytes `before` holds, wherever its files have moved since.
    mode: int | None = None
    form: Form = "file"
    outside: str = ""
    session_id: int | None = None  # Of a deleted file's session, since its unit may pass to another.

    def old_bytes(self, new: bytes = b"") -> bytes | None:
        """Rebuild the old file from the new one. A change that was kept whole needs no `new`."""
        if self.before is None:
            return None
        return b"".join(piece if isinstance(piece, bytes) else new[slice(*piece)] for piece in self.before)

    def undoing(self, root: Path) -> Change:
        if self.form != "file":
            return Change(self.path, self.after, self.old_bytes(), self.mode, self.form, self.outside)
        new = current_bytes(root, self.path, self.outside)
        if _checksum(new) != self.after:
            raise Conflict(f"{self.path} has changed since, and undoing would lose that. Undo the later changes first.")
        return Change(self.path, new, self.old_bytes(new or b""), self.mode, self.form, self.outside)


def keep(change: Change, unit: str | None, *, whole: bool, session_id: int | None = None) -> KeptChange:
    is_file = change.form == "file"
    new = (change.after or b"") if is_file and not whole else b""
    before = None if change.before is None else _pieces(change.before, new)
    after = _checksum(change.after) if is_file else change.after
    return KeptChange(change.path, before, after, unit, change.mode, change.form, change.outside, session_id)


def _checksum(data: bytes | None) -> bytes | None:
    return None if data is None else hashlib.sha256(data).digest()


def _pieces(old: bytes, new: bytes) -> list[Piece]:
    """Describe the old file line by line, as runs of the new one where it has them."""
    if not new:
        return [old]
    if new.startswith(old):
        return [(0, len(old))]
    starts: dict[bytes, int] = {}
    offset = 0
    for line in new.splitlines(keepends=True):
        starts.setdefault(line, offset)
        offset += len(line)
    pieces: list[Piece] = []
    for line in old.splitlines(keepends=True):
        run = pieces[-1] if pieces else None
        if isinstance(run, tuple) and new.startswith(line, run[1]):
            pieces[-1] = run[0], run[1] + len(line)
        elif len(line) >= WORTH_FINDING_BYTES and line in starts:
            pieces.append((starts[line], starts[line] + len(line)))
        else:
            pieces.append(line)
    return pieces
