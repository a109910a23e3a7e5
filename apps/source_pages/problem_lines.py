"""Showing the line that a problem is about, from the archive."""

from itertools import islice

from apps.lib.text import safe_text
from apps.sources.archive import archived_blocks
from apps.sources.models import Problem, RawFile
from apps.stores.reading.jsonl import split_lines

SHOWN_CHARACTERS = 4_000
MASKED_BYTES = 64_000  # More than is shown, so that a secret at the cut is still recognised.


def damaged_text(problem: Problem) -> str | None:
    """The problem's line, or else the start of its file, masked. None if the archive has no copy of the file."""
    files = RawFile.objects.filter(source=problem.source_id, unit=problem.unit, path=problem.path, superseded=False)
    file = files.first()
    if not file:
        return None
    blocks = archived_blocks(file.pk)
    if problem.line:
        lines = (line for line, _, _ in split_lines(blocks))
        data = next(islice(lines, problem.line - 1, None), b"")
    else:
        data = next(blocks, b"")
    text = safe_text(data[:MASKED_BYTES].decode(errors="replace"))
    return text if len(text) <= SHOWN_CHARACTERS else f"{text[:SHOWN_CHARACTERS]}…"
