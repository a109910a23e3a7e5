"""What Claude Code's own tools do."""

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


def verb_of(call: Step) -> Verb:
    return verb_in(TOOLS, call.name)
