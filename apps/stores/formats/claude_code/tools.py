"""What Claude Code's own tools do."""

import re

from apps.stores.reading.tools import verb_in
from apps.stores.records import Step, Verb

TOOLS = {
    "notebookread": Verb.READ,
    "multiedit": Verb.EDIT,
    "notebookedit": Verb.EDIT,
    "askuserquestion": Verb.QUESTION,
    "exitplanmode": Verb.PLAN,
    "todowrite": Verb.TODO,
    "taskcreate": Verb.TODO,
    "taskupdate": Verb.TODO,
}

_LEADING_TABS = re.compile(r"^\t+", re.MULTILINE)


def verb_of(call: Step) -> Verb:
    return verb_in(TOOLS, call.name)


def as_in_diffs(text: str) -> str:
    """Spell text as Claude Code's recorded patches do: two spaces for each leading tab, and no carriage returns."""
    return _LEADING_TABS.sub(lambda tabs: "  " * len(tabs[0]), text.replace("\r\n", "\n"))
