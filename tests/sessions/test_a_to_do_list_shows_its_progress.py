import pytest

from apps.sessions.todos import progress_of


@pytest.mark.parametrize(("name", "text"), [("todos", "content"), ("todos", "description"), ("plan", "step")])
def test_each_agents_list_gives_its_count_and_the_item_under_way(name, text):
    states = {"Read": "completed", "Fix\nit": "in_progress", "Test": "pending"}
    assert progress_of({name: [{text: item, "status": state} for item, state in states.items()]}) == "1 of 3 done · Fix"


@pytest.mark.parametrize("arguments", [None, "text", {}, {"plan": "Prose"}, {"todos": [1]}, {"todos": [{"a": 1}]}])
def test_other_arguments_give_nothing(arguments):
    assert progress_of(arguments) == ""


def test_the_row_says_it_as_text(chat, imported, signed_in):
    chat.prompt("Go").call("TodoWrite", {"todos": [{"content": "Drop <b>", "status": "in_progress"}]})
    assert ">0 of 1 done · Drop &lt;b&gt;</span>" in signed_in.get(imported().get_absolute_url()).text
