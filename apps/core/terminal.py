"""Keeping text from transcripts, file names and other servers from steering the terminal."""

import re

# Line ends and tabs pass, and so do the styles that search results use: plain, bold, dim and reverse.
_CONTROL = re.compile(r"(?!\r\n|\x1b\[[0127](?:;[0127])*m)[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def harmless(text: str) -> str:
    """Spell out control characters. The spelling is JSON's, so JSON output keeps its value."""
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
