import pytest

from tests.formats.claude_code.writer import Transcript


@pytest.fixture
def write(tmp_path):
    """`write("name")` starts a transcript in the store at `tmp_path`."""
    return lambda name, **options: Transcript(tmp_path, name, **options)


@pytest.fixture
def found(api):
    """The native ids of the sessions that a query finds, in order."""

    def native_ids(query, client=api, **options):
        names = {each["id"]: each["native_id"] for each in client.items("/sessions", include_subagents=True)}
        return [names[item["session_id"]] for item in client.items("/search", q=query, **options)]

    return native_ids
