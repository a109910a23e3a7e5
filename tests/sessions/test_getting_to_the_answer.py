import html
import re
from datetime import timedelta
from urllib.parse import urljoin

from tests.formats.claude_code.writer import START, Transcript

EDIT = {"file_path": "/home/dev/shop/tax.py", "old_string": "round", "new_string": "sum"}


def follow(client, page, words, at="/"):
    link = re.search(rf'href="([^"]+)"[^>]*>{words}', page)[1]
    return client.get(urljoin(at, html.unescape(link))).text


def test_a_search_for_a_file_and_a_sessions_change_both_lead_to_who_changed_it(chat, imported, signed_in):
    chat.prompt("Totals are off by a cent").call("Edit", EDIT)
    changes = signed_in.get(f"{imported().get_absolute_url()}changes/").text
    files = follow(signed_in, signed_in.get("/search/?q=tax.py").text, "See who changed it")

    for page in (follow(signed_in, changes, "Edits by every session"), follow(signed_in, files, "<code>tax.py")):
        assert "<b>1 edit</b> in 1 session" in page
        assert "Totals are off by a cent" in page
    assert "See who changed it" not in signed_in.get("/search/?q=Totals").text


def test_usage_leads_to_the_explanation_of_its_costliest_day(chat, imported, signed_in, tmp_path):
    chat.prompt("Cheap").reply("Done")
    costly = Transcript(tmp_path, "s2", start=START + timedelta(days=1))
    costly.prompt("Costly").reply("Done", usage={"input_tokens": 100_000, "output_tokens": 5})
    imported()

    page = signed_in.get("/usage/?from=2026-09-01&to=2026-09-03").text

    assert "The costliest day was 2 Sep." in page
    assert "2 Sep cost" in follow(signed_in, page, "See why", at="/usage/")
