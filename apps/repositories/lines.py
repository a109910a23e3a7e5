"""Changed lines as hashes, so that an edit and a commit can be compared whatever a formatter did in between."""

import re
import struct
from collections.abc import Iterable, Iterator, Sequence
from zlib import crc32

from apps.lib.hashing import digest
from apps.sessions.content import Content
from apps.stores.calls import command_of, edits_of, verb_of
from apps.stores.records import Verb

MIN_CHARACTERS = 5  # A shorter line, such as `}` or `else:`, tells nothing.
MAX_CHARACTERS = 300
MAX_SCRIPT_FILES = 12

_LAYOUT = str.maketrans("", "", " \t\r'\"`,;")
_WORD = re.compile(r"\w\w")
_WRITTEN_TO = re.compile(
    r"""(?: >\ * | \btee\ (?:-a\ )?  # In a shell.
        | (?:open|Path|FileSync)\( | ^[ \t]*\w{1,40}\ ?=\ ?(?=['"])  # In Python or JavaScript.
    ) ['"]? ([\w./@~-]{0,200}\w\.[A-Za-z]\w{0,9})""",
    re.MULTILINE | re.VERBOSE,
)


def hashes_of(diff_lines: Iterable[str]) -> set[int]:
    """Hash the distinctive lines that a diff adds or removes, each with its sign."""
    hashes = set()
    for line in diff_lines:
        if line.startswith(("+", "-")):
            bare = line.translate(_LAYOUT)[:MAX_CHARACTERS]
            if len(bare) > MIN_CHARACTERS and _WORD.search(bare):
                hashes.add(crc32(bare.encode(errors="replace")))
    return hashes


def committed_hashes(diff_lines: Sequence[str]) -> set[int]:
    """Do the same for a commit, without the lines that it only moves or indents: an earlier session wrote those."""
    added = {line[1:].translate(_LAYOUT) for line in diff_lines if line.startswith("+")}
    removed = {line[1:].translate(_LAYOUT) for line in diff_lines if line.startswith("-")}
    moved = added & removed
    new = hashes_of(line for line in diff_lines if line[1:].translate(_LAYOUT) not in moved)
    return new or hashes_of(diff_lines)


def written_by(tool: str, content: Content) -> Iterator[tuple[str, set[int]]]:
    """List the files that a call wrote to, each with the hashes of its changed lines."""
    edits = content.edits
    if not edits and verb_of(tool) is Verb.EDIT:
        edits = edits_of(content.arguments)
    for edit in edits:
        yield edit.path, hashes_of(edit.diff.split("\n"))
    if not edits:
        yield from _written_by_script(command_of(tool, content.arguments))


def _written_by_script(line: str) -> Iterator[tuple[str, set[int]]]:
    """Take the text of a command with a here-document for what it adds to the files that it writes to."""
    if "<<" not in line:
        return
    hashes = hashes_of(f"+{row}" for row in line.split("\n"))
    paths = list(dict.fromkeys(_WRITTEN_TO.findall(line)))
    for path in paths[:MAX_SCRIPT_FILES]:
        yield path, hashes


def name_key(path: str) -> int:
    """Hash a file's own name, which is the same in every checkout."""
    return digest(path.replace("\\", "/").rpartition("/")[2].encode(errors="replace"))


def is_same_file(written: str, committed: str) -> bool:
    """Whether one path ends with the other. A session's checkout may be unknown, or only a part of the repository."""
    return f"/{written}".endswith(f"/{committed}") or committed.endswith(f"/{written}")


def packed(hashes: set[int]) -> bytes:
    return struct.pack(f"<{len(hashes)}I", *sorted(hashes))


def unpacked(data: bytes | memoryview) -> frozenset[int]:
    return frozenset(struct.unpack(f"<{len(data) // 4}I", data))
