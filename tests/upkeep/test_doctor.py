import io
import shutil

import pytest
from django.core.management import call_command

from apps.lib.errors import Refusal
from apps.search import index
from tests.formats.claude_code.writer import Transcript
from tests.support.stores import append, import_store


def doctor(*options, output=None):
    output = output or io.StringIO()
    call_command("doctor", *options, stdout=output, stderr=io.StringIO())
    return output.getvalue()


def test_a_lost_index_is_a_fault_that_can_be_repaired(store, api):
    Transcript(store).prompt("find the needle")
    import_store(store)
    index.clear()
    output = io.StringIO()

    with pytest.raises(Refusal, match="Found 1 fault"):
        doctor(output=output)

    assert "tracedesk doctor --rebuild-index" in output.getvalue()
    assert "The search index matches" in doctor("--rebuild-index")
    assert len(api.items("/search", q="needle")) == 1


def test_troubles_with_sources_and_settings_are_warnings(store, admin, settings):
    transcript = Transcript(store).prompt("hello")
    append(transcript.path, "damaged\n")
    import_store(store)
    shutil.rmtree(store)
    settings.PUBLIC_URL = "http://tracedesk.example.com"

    warnings = "\n".join(line for line in doctor().splitlines() if line.startswith("warning"))

    for trouble in ("is not https://", f"{store}: 1 problem", f"{store}: its folder cannot be read"):
        assert trouble in warnings
