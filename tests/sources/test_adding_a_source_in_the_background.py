import pytest

from apps.jobs.runner import run_due_jobs
from apps.sources.models import Source
from apps.sync.run import import_source
from tests.formats.claude_code.writer import Transcript
from tests.support.forms import form_with


@pytest.fixture
def added(signed_in, store):
    Transcript(store).prompt("Hello")
    route = f"/sources/add/?folder={store}"
    assert signed_in.post(route, form_with("stores", signed_in.get(route))).status_code == 302
    return Source.objects.get()


def test_the_page_answers_first_and_a_job_imports(added):
    assert added.sessions.count() == 0
    run_due_jobs()
    assert added.sessions.count() == 1


def test_a_server_that_cannot_see_the_folder_leaves_it_for_the_next_try(added, signed_in, store):
    away = store.rename(store.with_name("away"))
    run_due_jobs()
    assert "Importing a new source failed" in signed_in.get("/sources/").text
    assert Source.objects.get().offline_reason == ""

    away.rename(store)
    import_source.drain()

    assert added.sessions.count() == 1
