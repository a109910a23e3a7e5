"""The names by which tests/access still asks for a format's files."""

from tests.formats.contract import Talk, json_lines
from tests.formats.writers import writer_of

__all__ = ["WRITERS", "Talk", "lines"]

WRITERS = {kind: writer_of(kind).files for kind in ("claude-code", "crabtalk", "tinyagents")}
lines = json_lines
