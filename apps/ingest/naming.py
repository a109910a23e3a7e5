"""What a session is called when no person has named it: the store's title, else what its steps say the work was."""

import re
from collections.abc import Sequence

from apps.ingest.steps import StoredStep
from apps.sessions.models import Body, Session
from apps.stores import asks
from apps.stores.format import Format
from apps.stores.records import PROMPT_KINDS, Kind

TITLE_CHARACTERS = 120
UNTITLED = "Untitled session"
STUB = "Subagent with no task"

_MODELS_KINDS = (Kind.THINKING, Kind.REPLY, Kind.CALL)
_WHOLE_SENTENCES = re.compile(r".{40,}(?:[?!]|[^\s.]{3}\.)(?= )")
_LONG_PATH = re.compile(r"(?<![^\s(`'\"@])(?:~|[A-Za-z]:)?(?:[/\\][\w.@-]+){3,}((?:[/\\][\w.@-]+){2})")


def title_of(session: Session, store: Format, steps: Sequence[StoredStep]) -> str:
    """Return the best there is of a person's title, the store's, the first real request, and lesser things."""
    if session.given_title:
        return session.given_title
    if session.native_title and not _is_boilerplate(session, store):
        return session.native_title
    if session.is_stub:
        return STUB
    asked = _best_first(steps)
    for step in asked:
        if asks.says_something(step.summary):
            return shortened(store.reworded(step.summary, session.branch))
    # After a mere "yes", the agent's first words tell what was agreed to. After "hello" they tell nothing.
    if asked and not any(step.kind == Kind.CALL for step in steps) and not asks.is_assent(asked[0].summary):
        return shortened(asked[0].summary)
    return shortened(_first_reply(steps)) or session.folder or session.native_title or UNTITLED


def is_stub(session: Session, store: Format, steps: Sequence[StoredStep]) -> bool:
    """Whether it is a subagent that only warmed a cache or served the agent's own program, or that did nothing."""
    if not session.is_subagent or session.files_changed:
        return False
    asked = [step.summary for step in steps if step.kind in PROMPT_KINDS and not step.inherited]
    if asked and store.is_stub_task(asked[0]):
        return True
    kinds = {step.kind for step in steps if not step.inherited}
    return Kind.CALL not in kinds and not (asked and Kind.REPLY in kinds)


def shortened(heading: str) -> str:
    """Fit a heading for a title. Long paths lose their start, and the cut is after a sentence or else a word."""
    if len(heading) > TITLE_CHARACTERS:
        heading = _LONG_PATH.sub(r"…\1", heading)
    if len(heading) <= TITLE_CHARACTERS:
        return heading
    start = heading[:TITLE_CHARACTERS]
    if sentences := _WHOLE_SENTENCES.match(start):
        return sentences[0]
    words = start.rpartition(" ")[0]
    if len(words) < TITLE_CHARACTERS // 2:
        words = start[:-1]
    return words.rstrip(" ,;:-") + "…"


def _is_boilerplate(session: Session, store: Format) -> bool:
    title = session.native_title or ""
    return title == session.native_id or title in store.placeholder_titles or asks.hands_over_a_plan(title)


def _best_first(steps: Sequence[StoredStep]) -> list[StoredStep]:
    """List what was asked. What the session itself asked and kept comes first, a command only if it was answered."""
    asked = []
    unanswered = set()
    for step in steps:
        if step.kind in PROMPT_KINDS and step.summary and not step.housekeeping:
            asked.append(step)
            if step.kind == Kind.COMMAND:
                unanswered.add(step.id)
        elif step.kind in _MODELS_KINDS and asked:
            unanswered.discard(asked[-1].id)
    return sorted(
        asked, key=lambda step: (step.depth > 0, step.id in unanswered, step.inherited or step.gone, step.undone)
    )


def _first_reply(steps: Sequence[StoredStep]) -> str:
    for step in steps:
        if step.kind == Kind.REPLY:
            return asks.heading_of(Body.objects.get(pk=step.id).content.text)
    return ""
