import io
import json

import pytest
from django.core.management import call_command

from apps.core.terminal import harmless
from tests.formats.claude_code.writer import Transcript
from tests.support.stores import import_store

STEERING = "\x07\x08\r\x0e\x7f\x9b"


def output_of(*arguments):
    output = io.StringIO()
    call_command(*arguments, stdout=output, stderr=output)
    return output.getvalue()


@pytest.mark.parametrize("headers", [{}, {"HX-Request": "true"}])
def test_a_page_does_not_show_the_name_of_a_field(signed_in, store, headers):
    Transcript(store).prompt("Hello")

    page = signed_in.post(f"/sources/{import_store(store).pk}/purge/", headers=headers)

    assert "to remove the source" in page.text
    assert "confirmation:" not in page.text


def test_a_command_names_the_field_and_spells_out_control_characters(new_desk):
    done = new_desk().run("import", "/no/such\x07\x9bfolder", status=1)

    assert done.stderr == "tracedesk: folder: /no/such\\u0007\\u009bfolder is not a folder that can be read.\n"


def test_no_command_lets_a_store_steer_the_terminal(tmp_path, admin):
    store = tmp_path / f"store{STEERING}\x1b[8m\x1b]0;title"
    Transcript(store, cwd="/home/dev/sh\x9bop").prompt(f"A needle{STEERING} here").reply("Found")

    for command in (["import", store], ["sync"], ["doctor"], ["search", "needle"], ["usage", "--by=project", "--csv"]):
        printed = output_of(*command).replace("\r\n", "\n")
        assert "\\u009b" in printed, command
        assert set(printed).isdisjoint(f"{STEERING}\x1b"), command


def test_json_keeps_its_value_and_search_results_their_styles():
    styled = "\x1b[1;7mneedle\x1b[0m\t\x1b[2mfacts\x1b[0m\r\n"

    assert json.loads(harmless(json.dumps(f"\\{STEERING}", ensure_ascii=False))) == f"\\{STEERING}"
    assert harmless(styled) == styled
