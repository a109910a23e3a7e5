import pytest

from apps.sessions.content import Content
from apps.sessions.questions import questions_of
from apps.stores.records import ANSWERS
from tests.support.exports import exported
from tests.support.pages import body_of, rows_in, steps_in, words_of

PLAN = "# Plan: Keep carts\n\n## Steps\n\n1. Save **each** cart\n2. Test <b>"
LONG_PLAN = PLAN.removesuffix(" <b>") + "".join(f"\n\n## Part {number}\n\nDo thing {number}." for number in range(40))
OPTIONS = [{"label": "Disk", "description": "Slow and safe"}, {"label": "Memory, shared"}, {"label": "No"}]
QUESTION = {"question": "Where do carts go?", "header": "Storage", "options": OPTIONS}


def ask(chat, answer):
    chat.call("AskUserQuestion", {"questions": [QUESTION]}, None, call_id="ask")
    detail = {"questions": [QUESTION], "answers": {QUESTION["question"]: answer}}
    return chat.result("ask", "The person has answered.", seconds=90, toolUseResult=detail)


def test_a_plan_is_markdown_in_view_and_its_wait_is_a_wait(chat, imported, signed_in):
    chat.prompt("Go").call("ExitPlanMode", {"plan": PLAN, "note": "aside"}, "Go ahead", seconds=300, call_id="plan")
    session = imported()
    page = steps_in(signed_in.get(session.get_absolute_url()).text)

    assert rows_in(page) == ["Plan Keep carts 6 lines approved waited 5m 00s"]
    assert "<li>Save <strong>each</strong> cart</li>" in page
    assert "Test &lt;b&gt;" in page
    assert "Go ahead" not in page
    recorded = words_of(body_of(signed_in, session, "plan", recorded=1))
    assert all(text in recorded for text in ("Save **each** cart", "aside", "Go ahead"))


@pytest.mark.parametrize("is_prompt", [True, False])
def test_a_long_plan_shows_its_opening_and_offers_the_rest(chat, imported, signed_in, api, is_prompt):
    if is_prompt:
        chat.prompt(f"Implement the following plan:\n\n{LONG_PLAN}", uuid="plan")
    else:
        chat.prompt("Go").call("ExitPlanMode", {"plan": LONG_PLAN}, call_id="plan")
    session = imported()
    page = steps_in(signed_in.get(session.get_absolute_url()).text)

    assert "<h2>Steps</h2>" in page
    assert "more lines" in page
    assert "Part 39" not in page
    assert "<h2>Part 39</h2>" in body_of(signed_in, session, "plan", whole=1)
    assert "<h2>Part 39</h2>" in exported(api, session, "html")
    assert "> ## Part 39" in exported(api, session, "markdown")


def test_a_question_shows_its_options_and_which_was_picked(chat, imported, signed_in, api):
    ask(chat.prompt("Go"), "Disk")
    session = imported()
    for page in (steps_in(signed_in.get(session.get_absolute_url()).text), exported(api, session, "html")):
        assert "Disk (chosen) Slow and safe Memory, shared No" in words_of(page)
        assert "The person has answered" not in page
    assert "- [x] Disk: Slow and safe\n- [ ] Memory, shared" in exported(api, session, "markdown")


def test_conversation_has_plans_questions_and_answers_and_no_other_calls(chat, imported, signed_in):
    ask(chat.prompt("Go").call("Bash", {"command": "make"}), "Ask the bank")
    chat.call("ExitPlanMode", {"plan": PLAN}).call("TodoWrite", {"todos": []})
    page = steps_in(signed_in.get(imported().get_absolute_url(), {"show": "conversation"}).text)

    assert [row.split()[0] for row in rows_in(page)] == ["Question", "Plan"]
    assert "Ask the bank" in page


@pytest.mark.parametrize(
    ("answer", "chosen", "own_words"),
    [
        ("Memory, shared", ["Memory, shared"], ""),
        ("Disk, Memory, shared", ["Disk", "Memory, shared"], ""),
        (["Disk", "and a copy"], ["Disk"], "and a copy"),
        ("No, keep both", [], "No, keep both"),
        ("", [], ""),
    ],
)
def test_an_answer_is_picks_or_a_persons_own_words(answer, chosen, own_words):
    content = Content(arguments={"questions": [QUESTION]}, facts={ANSWERS: {QUESTION["question"]: answer}})
    [question] = questions_of(content)
    assert [option.label for option in question.options if option.is_chosen] == chosen
    assert question.own_words == own_words


@pytest.mark.parametrize(
    ("fields", "labels"),
    [
        ({"id": "place", "isOther": True, "options": [{"label": "Disk", "description": "Safe"}]}, ["Disk"]),
        ({"id": "place", "options": None}, []),
        ({"header": "Place", "type": "yesno"}, []),
        ({"multiple": True, "options": [{"label": "Disk"}, {"label": "Tape"}]}, ["Disk", "Tape"]),
        ({"options": ["Disk", "Tape"]}, ["Disk", "Tape"]),
    ],
)
def test_each_agents_shape_of_question_is_read(fields, labels):
    content = Content(arguments={"questions": [{"question": "Where?", **fields}]}, facts={ANSWERS: {"Where?": "Disk"}})
    [question] = questions_of(content)
    assert [option.label for option in question.options] == labels
    assert question.is_answered


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("AskUserQuestion", {"questions": "needle"}),
        ("AskUserQuestion", {"questions": [QUESTION, "needle"]}),
        ("AskUserQuestion", {"questions": [{"question": "Which?", "options": [{"name": "needle"}]}]}),
        ("ExitPlanMode", {"plan": ["needle"]}),
        ("ExitPlanMode", {"plan_path": "needle.md"}),
        ("ExitPlanMode", "needle"),
    ],
)
def test_an_unknown_shape_is_shown_as_recorded(chat, imported, signed_in, api, tool, arguments):
    chat.prompt("Go").call(tool, arguments, "What it returned", call_id="c")
    session = imported()
    for page in (signed_in.get(session.get_absolute_url(), {"step": "c"}).text, exported(api, session, "markdown")):
        assert "needle" in page
        assert "What it returned" in page


def test_where_the_store_gives_no_answers_the_output_says_them(chat, imported, signed_in):
    chat.prompt("Go").call("AskUserQuestion", {"questions": [QUESTION]}, "They said disk")
    page = signed_in.get(imported().get_absolute_url()).text
    assert "Slow and safe" in page
    assert "They said disk" in page
