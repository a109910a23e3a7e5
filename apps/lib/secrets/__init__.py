"""Finding and masking credentials in text, plain or JSON-escaped. docs/secrets.md says what is caught.

`finding` lists the rules and runs them, `values` judges what they come upon, and `calls` masks a tool call as a whole.
"""

from apps.lib.secrets.finding import mask, mask_with_kinds, secret_spans
from apps.lib.secrets.members import mask_named
from apps.lib.secrets.values import MASK

__all__ = ["MASK", "VERSION", "mask", "mask_named", "mask_with_kinds", "secret_spans"]

VERSION = 5  # Raise it when the rules change: what is stored is then masked again.
