import pytest

from apps.ingest import prepare
from apps.sources.models import Problem
from apps.sync.run import sync_source
from tests.formats.claude_code.writer import Transcript
from tests.support.stores import import_store

pytestmark = pytest.mark.django_db


@pytest.fixture
def failed(store, monkeypatch):
    """A source whose one file met a lack of memory, which has passed since."""

    def out_of_memory(data):
        raise MemoryError

    Transcript(store).prompt("Hello").call("Bash", {"command": "cat big.log"})
    with monkeypatch.context() as patch:
        patch.setattr(prepare, "pack", out_of_memory)
        return import_store(store)


def test_a_file_that_met_a_lack_of_memory_is_read_at_the_next_sync(failed):
    # Data of 0.1.0 is known by the same words.
    assert Problem.objects.get().cause == "Tracedesk failed to read it (MemoryError)"

    sync_source(failed)

    assert (failed.sessions.get().tool_calls, Problem.objects.count()) == (1, 0)
    assert sync_source(failed).files_read == 0


def test_the_frequent_rescans_of_a_server_need_not_try_it(failed):
    assert sync_source(failed, retry=False).files_read == 0
