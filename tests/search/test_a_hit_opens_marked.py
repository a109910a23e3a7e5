import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.search.query import Term
from tests.formats.claude_code.writer import Transcript
from tests.support.stores import import_store

FILLER = "a line of no interest\n" * 400


def opened_hit(client, query):
    """The transcript that a search's first result leads to."""
    results = client.get("/search/", {"q": query}).text
    return client.get(html.unescape(re.search(r'class="hit" href="([^"]+)"', results)[1])).text


def marked_in(page):
    return html.unescape("".join(re.findall(r"<mark>(.*?)</mark>", page, re.DOTALL)))


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("--force-with-lease", "--force-with-lease"),
        ("->", "->"),
        ('"say "hi" now"', 'say "hi" now'),
        ("kind:banana", "kind:banana"),
        ("file:///etc/hosts", "file:///etc/hosts"),
        ("STRASSE", "Straße"),
        ("café", "cafe\u0301"),
        ("Tool:bash needle -absent", "needle"),
    ],
)
@pytest.mark.parametrize("filler", [FILLER, FILLER * 40], ids=["short", "long"])
def test_what_search_finds_deep_in_an_output_is_shown_and_marked(signed_in, store, query, text, filler):
    Transcript(store).prompt("Go").call("Bash", {"command": "cat log"}, f"{filler}{text}\n{filler}")
    import_store(store)

    assert marked_in(opened_hit(signed_in, query)) == text


def test_a_phrase_is_marked_across_the_colours_of_code(signed_in, store):
    Transcript(store).prompt("Go").reply('```bash\nif true; then git push --force-with-lease "$REMOTE"; fi\n```')
    import_store(store)

    marked = marked_in(opened_hit(signed_in, '"then git push --force-with-lease"'))

    assert marked.replace(" ", "") == "thengitpush--force-with-lease"


def test_each_term_is_in_view_however_far_apart_they_are(signed_in, store):
    Transcript(store, "s1").prompt("Go").call("Bash", {"command": "cat"}, f"{FILLER}alpha\n{FILLER}omega\n{FILLER}")
    Transcript(store, "s2").prompt("Go").reply(f"first\n{FILLER * 2}--last")
    import_store(store)

    assert marked_in(opened_hit(signed_in, "alpha omega")) == "alphaomega"
    assert marked_in(opened_hit(signed_in, "first --last")) == "first--last"


def test_a_hit_in_the_lines_that_an_edit_left_alone_is_shown(signed_in, store):
    edit = {"file_path": "a.py", "old_string": f"needle\n{FILLER}old", "new_string": f"needle\n{FILLER}new"}
    Transcript(store).prompt("Go").call("Edit", edit)
    import_store(store)

    assert "needle" in marked_in(opened_hit(signed_in, "needle"))


@given(st.lists(st.sampled_from(["ß ", "İ ", "e\u0301 ", "語" * 90, "plain text " * 9, "ﬁ", "Needle"]), max_size=40))
def test_marks_stay_on_their_words_where_folding_changes_lengths(parts):
    text = "".join(parts)

    assert [text[start:end] for start, end in Term("needle").spans_in(text)] == ["Needle"] * parts.count("Needle")


@pytest.mark.parametrize(
    ("written", "found"),
    [
        ("Now run `make test` again.", "run `make test` again"),
        ("This is **never** safe.", "is **never** safe"),
        ("See [the guide](https://example.com/needle/).", "needle"),
        ("See [the file](src/needle.py).", "needle.py"),
        ('See [it](https://example.com "needle").', "needle"),
        ("## First part\n\n- one\n- two", "one - two"),
        ("| cart | total |\n|---|---|\n| a | b |", "cart | total"),
        ("Fish &amp; chips", "&amp; chips"),
        ("```needle\ncode\n```", "needle"),
        ("The `__init__` of snake\\_case", "snake\\_case"),
    ],
)
@pytest.mark.parametrize("place", ["reply", "prompt", "plan"])
def test_words_that_markdown_takes_for_its_own_are_quoted_as_written(signed_in, store, place, written, found):
    chat = Transcript(store).prompt("Go")
    if place == "plan":
        chat.call("ExitPlanMode", {"plan": f"{FILLER}\n{written}"})
    else:
        getattr(chat, place)(written)
    import_store(store)

    assert marked_in(opened_hit(signed_in, f'"{found}"')).split() == found.split()


@pytest.mark.parametrize("found", ["Parsing", "Saved", "in_progress", "carts"])
def test_a_hit_in_any_part_of_a_drawn_call_is_marked(signed_in, store, found):
    item = {"content": "Parse carts", "activeForm": "Parsing", "status": "in_progress"}
    Transcript(store).prompt("Go").call("TodoWrite", {"todos": [item]}, "Saved")
    import_store(store)

    assert found in marked_in(opened_hit(signed_in, found))


def test_nothing_is_quoted_when_the_hit_is_marked_in_place(signed_in, store):
    Transcript(store).prompt("Go").reply("A **needle**").call("Bash", {"command": "thimble"})
    import_store(store)

    assert [marked_in(opened_hit(signed_in, word)) for word in ("needle", "thimble")] == ["needle", "thimble"]
