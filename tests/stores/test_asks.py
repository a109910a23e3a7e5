import pytest

from apps.stores.asks import heading_of, is_housekeeping, says_something

FRESH_CONTEXT = "A previous agent produced the plan below to do the task.\nCarry it out."


@pytest.mark.parametrize(
    ("text", "heading"),
    [
        ("Why is the cart empty?\nIt was full.", "Why is the cart empty?"),
        ("Implement the following plan:\n\n# Plan: Keep carts\n\n## Context\nThey vanish.", "Keep carts"),
        ("Implement the following plan:\n\n# Refunds - Implementation Plan\n\nRound them.", "Refunds"),
        ("Implement the following plan:\n\n# Plan\n\n## Context\n\nCarts vanish at night.", "Carts vanish at night."),
        ("PLEASE IMPLEMENT THIS PLAN:\n## Round **refunds** down\n- First", "Round refunds down"),
        (f"{FRESH_CONTEXT}\n\n# Split the checkout\n\nIn two.", "Split the checkout"),
        ("Implement the following plan:", "Implement the following plan:"),
        ("look at this:\n\n```\nKeyError: 'vat'\n```", "look at this: KeyError: 'vat'"),
        ("ideas\n- a wish list\n- coupons", "ideas: a wish list"),
        ("have a look at\n\n- cart.py\n- tax.py", "have a look at cart.py"),
        ("  • reading the config\n  • building\n  ⨯ build failed after 2s\n    at step 3", "build failed after 2s"),
        ("Traceback (most recent call last):\n  File a\n    x()\nKeyError: 'vat'", "KeyError: 'vat'"),
        ("Traceback (most recent call last):\n  File a\nKeyError: 'vat'\n\nwho sets vat?", "who sets vat?"),
        ("You are a careful engineer.\n\nFind the slow query.", "Find the slow query."),
        ("You are a careful engineer. Find the slow query.", "Find the slow query."),
        ("You are a careful engineer.", "You are a careful engineer."),
        ("You are an engineer, skilled in SQL.\n\nFind the slow query.", "Find the slow query."),
        ("You are a senior dev, fix the login bug.\nBe brief.", "You are a senior dev, fix the login bug."),
        ("<task>\nRename the tax helper\n</task>", "Rename the tax helper"),
        ("[Image #1] match this header", "match this header"),
        ("<div> is not closed in cart.html", "<div> is not closed in cart.html"),
        ("ignore **/build/** in the linter", "ignore **/build/** in the linter"),
        ("/review-pr 482", "/review-pr 482"),
        ("yes", "yes"),
        ("", ""),
    ],
)
def test_a_heading_is_the_first_line_that_says_something(text, heading):
    assert heading_of(text) == heading


@pytest.mark.parametrize(
    ("kind", "command", "expected"),
    [
        ("claude-code", "/model opus", True),
        ("claude-code", "/effort high", True),
        ("claude-code", "! git status", True),
        ("claude-code", "/review 12", False),
        ("claude-code", "/model-the-domain", False),
        ("claude-code", "/docs the cart", False),
        ("gemini-cli", "/docs", True),
        ("opencode", "/compact", True),
        ("opencode", "@explore find the cart", False),
    ],
)
def test_only_an_agents_own_commands_and_shell_lines_are_housekeeping(kind, command, expected):
    assert is_housekeeping(kind, command) is expected


@pytest.mark.parametrize("heading", ["go test", "test this"])
def test_a_request_made_of_common_words_says_something(heading):
    assert says_something(heading)
