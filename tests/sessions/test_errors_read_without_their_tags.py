import pytest

OPENS, CLOSES = "<tool_use_error>", "</tool_use_error>"


@pytest.mark.parametrize("lines", [1, 500])
def test_the_page_drops_the_tags_and_the_record_keeps_them(lines, chat, imported, signed_in, api):
    error = OPENS + "\n".join(["File does not exist."] * lines) + CLOSES
    chat.prompt("Go").call("Read", {"file_path": "a.py"}, error, failed=True, call_id="read")
    session = imported()

    page = signed_in.get(session.get_absolute_url()).text

    assert "<pre>\nFile does not exist." in page
    assert "tool_use_error" not in page
    assert "tool_use_error" in signed_in.get(f"{session.get_absolute_url()}raw/?step=read").text
    assert api.get(f"/sessions/{session.pk}/steps/read")["output"] == error


@pytest.mark.parametrize(("form", "is_kept"), [("markdown", False), ("html", False), ("json", True), ("atif", True)])
def test_exports_for_reading_drop_them_and_those_for_programs_keep_them(form, is_kept, chat, imported, signed_in):
    chat.prompt("Go").call("Read", {"file_path": "a.py"}, f"{OPENS}No such file.{CLOSES}", failed=True)

    exported = signed_in.get(f"/api/v1/sessions/{imported().pk}/export?format={form}").getvalue().decode()

    assert "No such file." in exported
    assert ("tool_use_error" in exported) == is_kept


def test_output_that_only_mentions_the_tags_is_left_alone(chat, imported, signed_in):
    chat.prompt("Go").call("Bash", {"command": "grep -r error"}, f"log.txt: {OPENS}x{CLOSES}", failed=True)

    assert signed_in.get(imported().get_absolute_url()).text.count("tool_use_error") == 2


def test_a_search_result_drops_them_unless_they_were_searched_for(chat, imported, signed_in):
    chat.prompt("Go").call("Read", {"file_path": "a.py"}, f"{OPENS}No such file.{CLOSES}", failed=True)
    imported()

    assert ">No <mark>such</mark> file.</span>" in signed_in.get("/search/?q=such").text
    assert "&lt;<mark>tool_use_error</mark>&gt;No such" in signed_in.get("/search/?q=tool_use_error").text
