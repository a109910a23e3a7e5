import pytest

from apps.sessions.todos import TodoKeeper
from tests.support.exports import exported
from tests.support.pages import body_of, rows_in, steps_in, words_of


def todos(**states):
    return {"todos": [{"content": text, "status": status} for text, status in states.items()]}


@pytest.mark.parametrize(("name", "text"), [("todos", "content"), ("todos", "description"), ("plan", "step")])
def test_each_agents_list_gives_its_count_and_the_item_under_way(name, text):
    states = {"Read": "completed", "Fix\nit": "in_progress", "Test": "pending", "Guess": "cancelled"}
    written = TodoKeeper().follow({name: [{text: item, "status": state} for item, state in states.items()]}, "ok")
    assert (written.progress, written.gist) == ("1 of 3 done", "Fix")


@pytest.mark.parametrize(
    "arguments",
    [
        None,
        "text",
        {},
        {"plan": "Prose"},
        {"todos": [1]},
        {"todos": [{"a": 1}]},
        {"taskId": "9", "status": "completed"},
    ],
)
def test_other_arguments_make_no_list(arguments):
    assert TodoKeeper().follow(arguments, "ok") is None


def test_a_new_list_is_in_view_and_progress_on_it_takes_a_row(chat, imported, signed_in, api):
    chat.prompt("Go").call("TodoWrite", todos(**{"Drop <b>": "in_progress", "Test": "pending"}), "Saved it")
    chat.call("TodoWrite", todos(**{"Drop <b>": "completed", "Test": "in_progress"}), call_id="second")
    session = imported()
    page = steps_in(signed_in.get(session.get_absolute_url()).text)

    assert rows_in(page) == ["To-do Drop <b> 0 of 2 done ~1.0s", "To-do Test 1 of 2 done ~1.0s"]
    assert page.count("<li") == 2
    assert "<b>" not in page.partition("<li")[2]
    assert "Saved it" not in page
    assert "Drop <b> (done) Test (under way)" in words_of(body_of(signed_in, session, "second"))
    assert "- [x] Drop \\<b\\>\n- [ ] Test (under way)" in exported(api, session, "markdown")


def test_items_changed_one_by_one_are_named_however_long_ago_they_were_added(chat, imported, signed_in):
    chat.prompt("Go")
    for number, subject in enumerate(["Parse", "Print"], 1):
        chat.call("TaskCreate", {"subject": subject}, f"Task #{number} created successfully: {subject}")
    for number in range(70):
        chat.reply(f"Note {number}")
    chat.call("TaskUpdate", {"taskId": "1", "status": "completed"}, "It broke", failed=True)
    chat.call("TaskUpdate", {"taskId": "2", "status": "completed"}, call_id="done")
    session = imported()
    page = signed_in.get(session.get_absolute_url(), {"step": "done"}).text

    assert rows_in(page)[-1] == "To-do Done: Print 1 of 2 done ~1.0s"
    assert "Parse (to do) Print (done)" in words_of(page)


def test_a_malformed_list_shows_its_arguments(chat, imported, signed_in):
    chat.prompt("Go").call("TodoWrite", {"todos": "[{'content': 'Parse'}]"}, "Saved it", call_id="c")
    body = words_of(steps_in(signed_in.get(imported().get_absolute_url(), {"step": "c"}).text))
    assert "Parse" in body
    assert "Saved it" in body
