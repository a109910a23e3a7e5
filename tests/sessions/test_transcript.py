import base64
import html
import re

from apps.exports.as_html import standalone_steps
from tests.support.stores import import_store

EDIT = {"file_path": "/home/dev/shop/tax.py", "old_string": "total = round(net)", "new_string": "total = net"}
SECRET = "ghp_" + "aB3dE5gH7j" * 3 + "kL9mN1"


def positions(page):
    return [int(number) for number in re.findall(r'data-position="(\d+)"', page)]


def picture(media_type):
    source = {"type": "base64", "media_type": media_type, "data": base64.b64encode(b"pixels").decode()}
    return [{"type": "text", "text": "Look"}, {"type": "image", "source": source}]


def test_windows_cover_every_step_once_in_both_directions(chat, imported, signed_in):
    for number in range(60):
        chat.prompt(f"Prompt {number}").call("Read", {"file_path": "a"}).call("Read", {"file_path": "b"})
    session = imported()
    opened = signed_in.get(session.get_absolute_url(), {"step": session.steps[90].key, "queue": 7}).text
    seen = positions(opened)
    assert 91 in seen
    assert len(seen) < 70
    for direction in ("before", "after"):
        page = opened
        while link := re.search(rf'hx-get="([^"]*/window/\?queue=7&amp;{direction}=\d+)"', page):
            page = signed_in.get(html.unescape(link[1])).text
            seen += positions(page)
    assert sorted(seen) == list(range(1, 181))


def test_reads_and_repeated_failures_fold_and_the_first_failure_is_open(chat, imported, signed_in):
    chat.prompt("Go").call("Read", {"file_path": "a"}, "unseen contents").call("Grep", {"pattern": "x"})
    for attempt in range(70):
        chat.call("Bash", {"command": "make"}, f"error {attempt}.", failed=True).reply("Again")
    page = signed_in.get(imported().get_absolute_url()).text
    assert "Read 1 file, searched once" in page
    assert "Same command, failed 70 times" in page
    assert re.findall(r"error \d+\.", page) == ["error 0.", "error 69."]  # The fold gives the last cause.
    assert "unseen contents" not in page


def test_show_narrows_the_steps_but_never_hides_a_linked_one(chat, imported, signed_in):
    chat.prompt("Go").call("Bash", {"command": "a"}).call("Bash", {"command": "b"}, failed=True).reply("Done")
    session = imported()
    url = session.get_absolute_url()
    assert positions(signed_in.get(url, {"show": "conversation"}).text) == [1, 4]
    assert positions(signed_in.get(url, {"show": "failures"}).text) == [3]
    assert 2 in positions(signed_in.get(url, {"show": "failures", "step": session.steps[1].key}).text)
    assert signed_in.get(url, {"show": "nothing"}).status_code == 422
    assert "not in the session any more" in signed_in.get(url, {"step": "lost"}).text


def test_linked_step_marks_words_deep_in_its_output(chat, imported, signed_in):
    chat.prompt("Go").call("Bash", {"command": "cat"}, "line\n" * 5000 + "a <Needle> here\n" + "line\n" * 5000)
    session = imported()
    page = signed_in.get(session.get_absolute_url(), {"step": session.steps[1].key, "q": "needle lt -line"}).text
    assert "a &lt;<mark>Needle</mark>&gt; here" in page
    assert page.count("line\n") < 200


def test_long_text_is_cut_until_asked_for(chat, imported, signed_in):
    chat.prompt("word " * 5000 + "finale" + " word" * 5000)
    session = imported()
    url, key = session.get_absolute_url(), session.steps[0].key
    assert "finale" not in signed_in.get(url).text
    assert "finale" in signed_in.get(f"{url}step/body/", {"step": key, "whole": 1}).text
    assert "<mark>finale</mark>" in signed_in.get(url, {"step": key, "q": "finale"}).text


def test_shape_and_jumps_lead_to_the_failure(chat, imported, signed_in):
    chat.prompt("Go").reply("On it").call("Bash", {"command": "make"}, failed=True, call_id="bad")
    url = imported().get_absolute_url()
    assert signed_in.get(f"{url}shape/2/").url == signed_in.get(f"{url}jump/?to=failure").url == f"{url}?step=bad"
    assert signed_in.get(f"{url}jump/?to=failure&after=3", headers={"HX-Request": "true"}).status_code == 204


def test_live_update_holds_only_the_change_and_its_sides(chat, imported, signed_in, django_assert_max_num_queries):
    chat.prompt("Go").reply("One").reply("Two").call("Bash", {"command": "make"}, None, call_id="c")
    session = imported()
    url = f"{session.get_absolute_url()}live/?revision={session.revision}&first=1&after=4"
    with django_assert_max_num_queries(3):
        assert signed_in.get(url).status_code == 204
    chat.result("c", "broken", failed=True).reply("Oh")
    imported()
    assert positions(signed_in.get(url).text) == [3, 4]
    assert positions(signed_in.get(f"{url}&to=end").text) == [3, 4, 5]


def test_changes_follow_their_prompt_and_a_failed_edit_is_not_counted(chat, imported, signed_in):
    chat.prompt("Unrelated").prompt("Stop rounding").call("Edit", EDIT).call("Edit", EDIT, failed=True)
    response = signed_in.get(f"{imported().get_absolute_url()}changes/?show=edits")
    assert [entry["prompt"].summary for entry in response.context["entries"]] == ["Stop rounding"] * 2
    assert [(file["path"], file["plus"], file["minus"]) for file in response.context["files"]] == [("tax.py", 1, 1)]
    assert "Failed, not counted" in response.text
    assert "<del>round(</del>" in response.text


def test_raw_records_are_masked_and_cut(chat, imported, signed_in, api):
    chat.prompt("Go").call("Bash", {"command": "env"}, f"x\n{SECRET}\n" + "long " * 200_000, call_id="c")
    session = imported()
    call, result = api.items(f"/sessions/{session.pk}/steps/c/raw")
    assert [(each["line"], each["truncated"]) for each in (call, result)] == [(2, False), (3, True)]
    for text in (result["text"], signed_in.get(f"{session.get_absolute_url()}raw/").text):
        assert "[masked]" in text
        assert SECRET not in text


def test_raw_record_in_a_document_is_only_its_own_part(sample, api):
    session = import_store(sample("arc-llama/typical")).sessions.order_by("-step_count").first()
    [record] = api.items(f"/sessions/{session.pk}/steps/{session.steps.first().key}/raw")
    assert record["pointer"] == "/messages/0"
    assert record["text"].count('"role"') == 1


def test_api_step_has_its_edits_and_the_true_size_of_its_output(chat, imported, api):
    chat.prompt("Go").call("Edit", EDIT, "é" * 100_000, call_id="c", seconds=2)
    route = f"/sessions/{imported().pk}/steps/c"
    step = api.get(route)
    assert (step["output"], step["output_bytes"], step["output_truncated"]) == ("é" * 32_768, 200_000, True)
    assert (step["duration_ms"], step["derived"], step["edits"][0]["path"]) == (2000, True, "tax.py")
    assert api.call("GET", f"{route}/output").getvalue().decode() == "é" * 100_000


def test_subagent_opens_from_the_call_that_launched_it(sample, api, signed_in):
    parent = import_store(sample("claude-code/traps")).sessions.get(subagent_count__gt=0)
    launch = next(step for step in api.items(f"/sessions/{parent.pk}/steps") if step["subagent_id"])
    page = signed_in.get(parent.get_absolute_url(), {"step": launch["key"]}).text
    assert f"/sessions/{launch['subagent_id']}/window/?nested=1" in page
    assert "Subagent of" in signed_in.get(f"/sessions/{launch['subagent_id']}/").text


def test_nothing_of_a_private_session_is_served_to_others(chat, imported, client, admin, reviewer):
    chat.prompt(picture("image/png")).call("Bash", {"command": "ls"}, call_id="c")
    session = imported(owner=reviewer, visibility="private")
    image = f"step/image/?step={session.steps[0].key}"
    parts = ["", "window/", "outline/", "live/", "raw/", "changes/", "trace/", "shape/0/", "next/", image]
    parts += [f"step/{part}?step=c" for part in ("", "body/", "output/", "download/")]
    urls = [session.get_absolute_url() + part for part in parts]
    urls += [f"/api/v1/sessions/{session.pk}/{part}" for part in ("trace", "steps/c", "steps/c/raw", "steps/c/output")]
    for user, statuses in ((reviewer, {200, 302}), (admin, {404})):
        client.force_login(user)
        assert {client.get(url).status_code for url in urls} == statuses


def test_image_is_served_with_its_type(chat, imported, api):
    chat.prompt(picture("image/webp"))
    session = imported()
    response = api.call("GET", f"/sessions/{session.pk}/steps/{session.steps[0].key}/images/0")
    assert (response["Content-Type"], response.content) == ("image/webp", b"pixels")


def test_standalone_steps_are_whole_and_need_no_server(chat, imported):
    chat.prompt(picture("image/png")).call("Bash", {"command": "seq"}, "\n".join(map(str, range(1000))))
    markup = "".join(standalone_steps(imported()))
    assert "\n500\n" in markup
    assert 'src="data:image/png;base64,' in markup
    assert "/sessions/" not in markup


def test_the_outline_tells_files_of_one_name_apart(chat, imported, signed_in):
    chat.prompt("Go")
    for path in ("src/cart/models.py", "src/tax/models.py", "src/tax/rates.py"):
        chat.call("Write", {"file_path": f"/home/dev/shop/{path}", "content": "a"})
    outline = signed_in.get(f"{imported().get_absolute_url()}outline/").text
    assert re.findall(r'"clip grow">(.*?)<', outline) == ["cart/models.py", "tax/models.py", "rates.py"]


def test_the_json_of_a_request_that_was_tried_again_takes_a_row(chat, imported, signed_in):
    said = '{"status": 529, "headers": "' + "x" * 300 + '", "id": "finale"}'
    chat.prompt("Go").line("system", subtype="api_error", content=said)
    session = imported()
    url = session.get_absolute_url()
    assert "API error, retrying" in signed_in.get(url).text
    assert "finale" not in signed_in.get(url).text
    assert "finale" in signed_in.get(url, {"step": session.steps.last().key}).text


def test_a_request_that_was_tried_again_shows_its_status_without_the_headers(chat, imported, signed_in):
    chat.prompt("Go").line("system", subtype="api_error", error={"status": 529, "headers": {"server": "gateway"}})
    session = imported()
    page = signed_in.get(session.get_absolute_url(), {"step": session.steps.last().key}).text

    assert "API error, retrying" in page
    assert "529 The API gave no reason." in page
    assert "gateway" not in page
