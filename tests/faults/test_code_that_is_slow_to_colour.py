"""Colouring ends in time whatever the code, which is then shown whole and plain."""

import html
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from apps.core import colouring
from apps.core.colouring import highlight
from apps.core.markdown import render_markdown

RUNAWAY = "a" + " " * 19_000 + "<"  # The C lexer stays in one pattern, and never gets to its first token.


@pytest.fixture(autouse=True)
def _fresh(monkeypatch):
    monkeypatch.setattr(colouring, "MAX_SECONDS", 0.05)
    monkeypatch.setattr(colouring, "_patience", colouring.Patience())
    colouring._coloured.cache_clear()
    yield
    colouring._coloured.cache_clear()


@pytest.mark.parametrize(
    ("language", "code"), [("c", RUNAWAY), ("java", "a\n" * 10_000)], ids=["one endless pattern", "many slow ones"]
)
def test_code_that_takes_too_long_is_plain_and_the_next_is_coloured(language, code):
    assert highlight(code, language) == html.escape(code)
    assert "<span" in highlight("return 1;", language)


def test_a_text_of_many_slow_pieces_is_given_up_on_and_colours_come_back(monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: 1000.0)
    monkeypatch.setattr(colouring, "time", clock)
    monkeypatch.setattr(colouring.Patience, "MOST_OWED_SECONDS", 0.08)
    slow = "".join(f"```c\n{RUNAWAY}{number}\n```\n" for number in range(9))

    shown = render_markdown(f"{slow}```python\nimport os\n```")

    assert (shown.count("<pre"), "<span" in shown) == (10, False)
    assert colouring._coloured.cache_info().currsize <= 2  # Only these were tried.
    clock.monotonic = lambda: 1002.0
    assert "<span" in highlight("import os\n", "python")


def test_many_at_once_each_get_their_own_code():
    with ThreadPoolExecutor(8) as pool:
        shown = list(pool.map(lambda number: highlight(f"[{number}]", "JSON"), range(200)))

    assert all(f">{number}</span>" in each for number, each in enumerate(shown))


def test_a_worker_that_was_killed_is_replaced():
    highlight("1", "json")
    for worker in colouring._idle:
        worker.kill()
        worker.wait()

    assert "<span" in highlight("2", "json")


def test_code_is_plain_while_no_process_can_be_started(monkeypatch, tmp_path, caplog):
    with monkeypatch.context() as patch:
        patch.setattr(colouring, "_idle", [])
        patch.setattr(sys, "executable", str(tmp_path / "missing"))
        assert highlight('"<"', "json") == "&quot;&lt;&quot;"

    assert "no process can be started" in caplog.text
    assert "<span" in highlight('"<"', "json")


@pytest.mark.parametrize("language", ["", "no-such-language", "\ud800"])
def test_an_unknown_language_is_plain(language):
    assert highlight("<b>\ud800", language) == "&lt;b&gt;\ud800"
