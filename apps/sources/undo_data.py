"""What a `Write` keeps of each change: enough to undo it, and nothing that the new file holds anyway.

These are stored as MessagePack, so a field may be added, with a default, but never renamed.
"""

import hashlib
from itertools import accumulate
from pathlib import Path

from msgspec import Struct

from apps.lib.errors import Conflict
from apps.lib.writing import Change, Form, current_bytes

Piece = bytes | tuple[int, int]  # Bytes as they are, or the start and the end of a run in the new file.

WORTH_FINDING_BYTES = 16


class Kept(Struct, frozen=True, omit_defaults=True):
    """`apps.lib.writing.Change` explains the fields that it shares."""

    path: str
    before: list[Piece] | None
    after: bytes | None  # Of a file, only the SHA-256.
    unit: str | None = None  # Whose bytes `before` holds, wherever its files have moved since.
    mode: int | None = None
    form: Form = "file"
    outside: str = ""
    session_id: int | None = None  # Of a deleted file's session, since its unit may pass to another.

    def old_bytes(self, new: bytes = b"") -> bytes | None:
        """A change that was kept whole needs no `new`."""
        if self.before is None:
            return None
        return b"".join(piece if isinstance(piece, bytes) else new[slice(*piece)] for piece in self.before)

    def undoing(self, root: Path) -> Change:
        new = current_bytes(root, self.path, self.outside) if self.form == "file" else self.after
        if self.form == "file" and _checksum(new) != self.after:
            raise Conflict(f"{self.path} has changed since, and undoing would lose that. Undo the later changes first.")
        return Change(self.path, new, self.old_bytes(new or b""), self.mode, self.form, self.outside)


def keep(change: Change, unit: str | None, *, whole: bool, session_id: int | None = None) -> Kept:
    is_file = change.form == "file"
    new = (change.after or b"") if is_file and not whole else b""
    before = None if change.before is None else _pieces(change.before, new)
    after = _checksum(change.after) if is_file else change.after
    return Kept(change.path, before, after, unit, change.mode, change.form, change.outside, session_id)


def _checksum(data: bytes | None) -> bytes | None:
    return None if data is None else hashlib.sha256(data).digest()


def _pieces(old: bytes, new: bytes) -> list[Piece]:
    """Line by line, in one pass."""
    if not new:
        return [old]
    if new.startswith(old):
        return [(0, len(old))]
    lines = new.splitlines(keepends=True)
    starts = dict(reversed(list(zip(lines, accumulate(map(len, lines), initial=0), strict=False))))
    pieces: list[Piece] = []
    for line in old.splitlines(keepends=True):
        if pieces and isinstance(run := pieces[-1], tuple) and new.startswith(line, run[1]):
            pieces[-1] = run[0], run[1] + len(line)
        elif len(line) >= WORTH_FINDING_BYTES and line in starts:
            pieces.append((starts[line], starts[line] + len(line)))
        else:
            pieces.append(line)
    return pieces
