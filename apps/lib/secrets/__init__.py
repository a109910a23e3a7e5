"""Finding and masking credentials in text, plain or JSON-escaped. docs/secrets.md says what is caught.

`finding` runs the rules, which `shapes`, `named`, `commands`, `addresses` and `databases` give.
`apps.lib.secrets.values` judges the names and values that they come upon.
"""

from apps.lib.secrets.finding import covered, secret_spans
from apps.lib.secrets.members import mask_named
from apps.lib.secrets.values import MASK

__all__ = ["MASK", "VERSION", "mask", "mask_named", "secret_spans"]

VERSION = 4  # Raise it when the rules change: what is stored is then masked again.
MOST_PASSES = 4


def mask(text: str) -> str:
    """The text with `MASK` in place of each secret."""
    for _ in range(MOST_PASSES):  # A mask can uncover a neighbour, such as a token glued to the end of another.
        spans = secret_spans(text)
        if not spans:
            break
        text = covered(text, spans)
    return text
