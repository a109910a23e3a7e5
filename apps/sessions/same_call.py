"""When two calls are the same call: the same tool with the same arguments.

The transcript's folds, the signal for repeated failures and the explanation of a day all go by this.
"""

from collections.abc import Sequence

import msgspec

from apps.core.bulk import select_each
from apps.lib.hashing import digest
from apps.lib.secrets import MASK
from apps.sessions.content import Content
from apps.sessions.models import Body, Step

REPEATED_FAILURES = 3  # So many failures of one call are worth pointing out.


def call_digest(tool: str, content: Content) -> int | None:
    """A number that the same calls share. None where it is not known what the tool was asked to do.

    That is so where a value is masked, too: a digest of the value itself would let anyone test a guess of it.
    """
    if content.arguments is None and not content.edits:
        return None
    asked = msgspec.json.encode([tool, content.arguments, content.edits], order="sorted")
    if MASK.encode() in asked:
        return None
    return digest(asked)


def call_digests(calls: Sequence[Step]) -> dict[int, int | None]:
    """Each call's digest, by its id."""
    tools = {call.pk: call.name for call in calls}
    bodies = select_each(Body, "packed_content", list(tools))
    return {pk: call_digest(tools[pk], Content.unpacked(packed)) for pk, packed in bodies}
