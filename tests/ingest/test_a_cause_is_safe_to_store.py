import pytest

from tests.formats.claude_code.writer import Transcript
from tests.support.stores import import_store


@pytest.mark.parametrize(("escape", "cause"), [(r"\u0000", "bad \ufffd"), (r"\ud83d", r'{"error": "bad \ud83d"}')])
def test_an_escape_in_a_json_error_does_not_stop_the_import(db, store, escape, cause):
    Transcript(store).prompt("Call it").call("mcp__shop__order", {}, '{"error": "bad ' + escape + '"}', failed=True)

    session = import_store(store).sessions.get()

    assert session.steps.get(kind="call").cause == cause
