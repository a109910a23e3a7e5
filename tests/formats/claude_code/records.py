"""Reading a transcript that a test wrote, with no database."""

from apps.stores.timing import with_waiting_apart
from tests.support.readers import read_store

REFUSAL = "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. if it was a file edit)."
WITH_WORDS = f"{REFUSAL} To tell you how to proceed, the user said:\n"


def read(transcript):
    sessions, problems = read_store("claude-code", transcript.path.parents[2])
    assert not problems
    session = sessions[transcript.native_id]
    session.steps = [with_waiting_apart(step) for step in session.steps]
    return session


def calls(transcript):
    return [step for step in read(transcript).steps if step.kind == "call"]


def uses(*names):
    """The blocks of a reply that calls these tools, with the ids c0, c1 and so on."""
    return [{"type": "tool_use", "id": f"c{number}", "name": name, "input": {}} for number, name in enumerate(names)]
