import pytest

from apps.sessions.models import Session
from apps.stores.formats.codex.boilerplate import reworded
from apps.sync.run import sync_source
from tests.formats.claude_code.writer import Transcript
from tests.support.stores import import_store

PLAN = "Implement the following plan:\n\n# Plan: Keep carts overnight\n\n## Context\nThey vanish."
LONG = "The nightly export drops the last row of every file. " + "It did so again today, " * 9


def command(name, arguments=""):
    return f"<command-name>/{name}</command-name><command-args>{arguments}</command-args>"


def title_after(store, *said):
    """Each of `said` is typed and answered, except one in a list."""
    session = Transcript(store)
    for text in said:
        if isinstance(text, list):
            session.prompt(text[0])
        else:
            session.prompt(text).reply("I will round the refunds down.")
    return import_store(store).sessions.get().title


@pytest.mark.parametrize(
    ("said", "title"),
    [
        ([PLAN, "commit this"], "Keep carts overnight"),
        ([[command("clear")], command("review-pr", "482"), "fix the first one"], "/review-pr 482"),
        ([[command("not-known-to-us")], "Why is the cart empty?"], "Why is the cart empty?"),
        ([command("compact"), "Why is the cart empty?"], "Why is the cart empty?"),
        (["hello", "yes, go ahead!", "1 and 2", "SHOP-12", "9fceb02d0ae5", "fix tests"], "fix tests"),
        (["yes"], "I will round the refunds down."),
        (["hello"], "hello"),
        ([[command("login")], [command("exit")]], "Untitled session"),
        ([LONG], "The nightly export drops the last row of every file."),
        (["word " * 50], "word " * 23 + "word…"),
        (["为什么购物车是空的"], "为什么购物车是空的"),
    ],
)
def test_a_title_says_what_the_work_was(db, store, said, title):
    assert title_after(store, *said) == title


def test_a_stores_title_that_is_only_the_handover_of_a_plan_gives_way(db, store):
    Transcript(store).prompt(PLAN).reply("Done").line("custom-title", customTitle="Implement the following plan: # Pl")

    session = import_store(store).sessions.get()

    assert (session.title, session.native_title) == ("Keep carts overnight", "Implement the following plan: # Pl")


def test_a_greeting_is_the_title_only_until_there_is_a_request(db, store):
    session = Transcript(store).prompt("hi").reply("Hello")
    source = import_store(store)

    session.prompt("Split the checkout")
    sync_source(source)

    assert Session.objects.get().title == "Split the checkout"


@pytest.mark.parametrize(
    ("task", "title"),
    [
        ("Review the code changes against the base branch 'main'. The merge base", "Review fix-carts against main"),
        (
            'Review the code changes introduced by commit 9fceb02d0a ("Keep carts"). Be',
            "Review commit 9fceb02: Keep carts",
        ),
        ("Review the tax rules", "Review the tax rules"),
    ],
)
def test_a_review_by_codex_is_named_for_what_it_reviewed(task, title):
    assert reworded(task, "fix-carts") == title


def test_a_stub_whose_parent_is_missing_is_out_of_the_list_and_in_the_totals(api, store):
    for name, task in (("agent-a1", "Warmup"), ("agent-a2", "Find the cart")):
        child = {"sessionId": "missing", "isSidechain": True}
        Transcript(store, name).prompt(task, **child).reply("Ready", **child)
    import_store(store)

    assert [session["title"] for session in api.items("/sessions")] == ["Find the cart"]
    assert len(api.items("/sessions", include_subagents=True)) == 2
    assert api.get("/usage")["totals"]["requests"] == 2


def test_the_prompt_behind_an_edit_is_never_housekeeping(api, store):
    session = Transcript(store).prompt("Add a cart").prompt(command("model", "opus"))
    session.call("Write", {"file_path": "/home/dev/shop/cart.py", "content": "x"})
    import_store(store)

    [edit] = api.items("/files/edits", path="cart.py")

    assert edit["prompt"] == "Add a cart"
