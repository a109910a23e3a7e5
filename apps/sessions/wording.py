"""The few words that stand for a step in its row."""

import re

from apps.lib.text import first_line
from apps.sessions.models import Step
from apps.stores.calls import verb_of
from apps.stores.records import Status, Verb

GIST_CHARACTERS = 160
_OUTCOMES: dict[str, str] = {
    Status.FAILED: "failed",
    Status.UNANSWERED: "no result",
    Status.INTERRUPTED: "interrupted",
    Status.DENIED: "denied",
    Status.CANCELLED: "cancelled",
}

_TAG = re.compile(r"</?[a-z][\w -]*>", re.IGNORECASE)
_MARKDOWN_MARKS = re.compile(r"^#+ |\*\*|`")


def outcome_of(step: Step) -> str:
    """Say how a step ended, unless it simply succeeded."""
    if step.status == Status.OK and verb_of(step.name) is Verb.PLAN:
        return "approved"
    return _OUTCOMES.get(step.status, "")


def gist_of(text: str) -> str:
    """Return a text's first line without its marks. Of a harness's message in tags, the first that has a few words."""
    start = text[:2_000].lstrip()
    if _TAG.match(start):
        lines = [line for line in _TAG.sub(" ", start).splitlines() if line.strip()]
        worded = [line for line in lines if len(line.split()) >= 3]
        start = (worded or lines or [start])[0]
    return _MARKDOWN_MARKS.sub("", first_line(start, GIST_CHARACTERS))
