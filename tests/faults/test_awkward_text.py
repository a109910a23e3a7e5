"""Text that would take difflib, Markdown or a pattern minutes. Each of these ends at once, with the right answer."""

import difflib
import json
import random

import pytest

from apps.configfiles import jsonc
from apps.configfiles.masking import unmasked
from apps.configfiles.patches import file_diffs
from apps.configfiles.spans import retext
from apps.configfiles.syntax import assign
from apps.core.diffs import diff_rows, unified_diff
from apps.core.markdown import render_markdown
from apps.lib.aligning import unified_lines
from apps.lib.text import safe_text
from apps.lib.writing import Change

TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


def test_an_ordinary_diff_is_difflibs():
    rng = random.Random(1)
    for size in [0, 1, 2, 30, 150, 1000]:
        old = [rng.choice(["", "}", *[f"line {number}"] * 6]) for number in range(size)]
        new = [line if rng.random() < 0.95 else "changed" for line in old if rng.random() < 0.98] + ["end"]

        assert list(unified_lines(old, new)) == list(difflib.unified_diff(old, new, lineterm=""))[2:]


def test_a_diff_of_every_other_line_is_coarser_and_still_right():
    old = [f"line {number}" for number in range(4000)]
    new = [line if number % 2 else "changed" for number, line in enumerate(old)]

    rows = diff_rows(unified_diff("\n".join(old), "\n".join(new)))

    sides = [[row.parts for row in rows if row.kind != other] for other in ("added", "removed")]
    assert [["".join(text for text, _ in parts) for parts in side] for side in sides] == [old, new]


def test_a_hunk_with_an_endless_line_number_has_no_numbers():
    assert [row.number for row in diff_rows(f"@@ -{'9' * 5000} +1 @@\n same")] == [None]


def test_a_small_text_that_would_make_millions_of_cells_stays_text():
    text = "|a" * 1500 + "|\n" + "|-" * 1500 + "|\n" + "a\n" * 2500

    assert "<td>" not in render_markdown(text)
    assert render_markdown("|a|b|\n|-|-|\n" + "|1|2|\n" * 1000).count("<td>") == 2000


@pytest.mark.parametrize("piece", ["\x1b[", "\x1b]", "\x1b ", "a://a:", "eyJa.", "a_key_", "--token ", '"', "\\", " "])
def test_a_secret_after_endless_near_misses_is_masked(piece):
    assert TOKEN not in safe_text(f"{piece * 30_000}\n\n{TOKEN}\n")


def test_a_config_of_lines_that_repeat_is_saved_and_its_diff_is_one_line():
    lines = [f"line {number % 110}\n" for number in range(40_000)]
    old, new = "".join(lines), "".join([*lines[:7000], "added\n", *lines[7000:]])

    [diff] = file_diffs([Change("CLAUDE.md", old.encode(), retext(old, new, "\n").encode())])

    assert (diff.lines_changed, "\n+added\n" in diff.hunks) == (1, True)


def test_an_item_is_added_to_a_long_list_of_repeats_and_nothing_else_moves():
    items = ["-e", "x"] * 1500
    text = json.dumps({"args": items})

    assert assign(jsonc, text, ("args",), ["new", *items]) == json.dumps({"args": ["new", *items]})
    assert unmasked({"args": ["new", *items]}, {"args": items}) == {"args": ["new", *items]}
