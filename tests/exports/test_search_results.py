import csv
import io

from tests.formats.claude_code.writer import Transcript
from tests.support.stores import import_store


def test_the_csv_has_every_match_beyond_the_first_page(signed_in, tmp_path, monkeypatch):
    monkeypatch.setattr("apps.exports.search_results.SESSIONS_PER_SEARCH", 2)
    for number in range(5):
        Transcript(tmp_path, f"s{number}").prompt(f"=Task {number}").reply("The needle is here")
    Transcript(tmp_path, "other").prompt("Only hay")
    import_store(tmp_path)
    assert 'href="/search/export/?q=needle"' in signed_in.get("/search/?q=needle").text

    response = signed_in.get("/search/export/?q=needle")

    rows = list(csv.DictReader(io.StringIO(response.getvalue().decode("utf-8-sig"))))
    assert sorted(row["title"] for row in rows) == [f"'=Task {number}" for number in range(5)]
    assert {(row["matches"], row["snippets"]) for row in rows} == {("1", "Reply: The needle is here")}
    assert all(row["url"].startswith("http://testserver/sessions/") for row in rows)


def test_a_hit_outside_sessions_comes_first_as_on_the_page(signed_in, tmp_path):
    Transcript(tmp_path).prompt("Find the needle")
    (tmp_path / "CLAUDE.md").write_text("Mind the needle.")
    import_store(tmp_path)

    response = signed_in.get("/search/export/?q=needle")

    config, session = csv.DictReader(io.StringIO(response.getvalue().decode("utf-8-sig")))
    assert (config["session_id"], session["title"]) == ("", "Find the needle")
    assert config["snippets"].endswith("Mind the needle.")
