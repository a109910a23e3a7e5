from tests.formats.claude_code.writer import Transcript
from tests.support.stores import import_store


def test_a_repeated_call_gets_one_snippet(api, tmp_path):
    session = Transcript(tmp_path).prompt("Go")
    for _ in range(3):
        session.call("Bash", {"command": "make"}, "lock timeout", failed=True)
    import_store(tmp_path)

    [item] = api.items("/search", q="timeout")

    assert [snippet["text"] for snippet in item["snippets"]] == ["lock timeout"]
