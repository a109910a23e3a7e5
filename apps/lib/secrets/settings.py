"""An upper-case NAME=value that is a line or a shell word of its own. Its punctuation is never read as code."""

import re
from collections.abc import Iterator

from apps.lib.secrets import headers
from apps.lib.secrets.extents import ends_the_string, value_at
from apps.lib.secrets.names import Name
from apps.lib.secrets.rules import Span
from apps.lib.secrets.values import Holds, is_code, is_reference, looks_like_password, looks_random

_IN_CODE = re.compile(r"(?:\b(?:if|elif|while|and|or|assert|return|var|let|const)|[(,]) \Z")
_NOT_PLAIN = re.compile(r"[^\w/-]|[a-z][A-Z]|[A-Z]{2}[a-z]")
_READS_A_VARIABLE = re.compile(r"(?:\w+\.)*(?:env|environ|getenv|ENV|settings|config|self)[.\[(]")


def whole_value(name: Name) -> Iterator[Span]:
    """The value, if the name starts such a setting."""
    lead = name.lead
    start = name.end + 1
    if not name.text.isupper() or not name.source.startswith("=", name.end) or _IN_CODE.search(lead.text[-8:]):
        return
    starts_word = lead.text[-1:].isspace() or lead.starts_line or lead.starts_string
    if not starts_word or headers.is_header(name.holds, name.source, start):
        return
    value = value_at(name.source, start, lead, whole_word=True)
    is_argument = value.text.endswith(",") and len(lead.indent or "") > 1 and is_code(value.text[:-1], in_setting=False)
    if not is_argument and not ends_the_string(lead, name.source, start) and is_secret_value(name.holds, value.text):
        yield value.span


def is_secret_value(holds: Holds, value: str) -> bool:
    """Whether to mask this, where it is known to be a whole value."""
    bare = value.rstrip("""\\"'`.,;:)}""")  # Without what may follow it in a sentence or a script.
    if len(set(value)) < 2 or is_reference(value) or is_reference(bare) or _READS_A_VARIABLE.match(value):
        return False
    if holds is Holds.PASSWORD:
        return len(value) >= 4
    is_one_word = len(value) >= 6 and " " not in value
    if holds is Holds.KEY:
        return is_one_word
    if holds is Holds.LIKELY:
        return is_one_word and (looks_like_password(value) or bool(_NOT_PLAIN.search(bare)))
    return looks_random(value)
