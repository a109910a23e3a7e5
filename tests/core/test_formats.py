import pytest

from apps.core.diffs import diff_rows, unified_diff
from apps.core.markdown import render_markdown
from apps.core.templatetags import formats


@pytest.mark.parametrize(
    ("function", "examples"),
    [
        (formats.compact, {None: "–", 0: "0", 999: "999", 4_200: "4.2k", 412_345: "412k", 999_999: "1M"}),
        (formats.money, {None: "–", 0: "$0.00", 9_999: "<$0.01", 425_000: "$0.43", 2_774_520_000: "$2,774.52"}),
        (formats.duration, {None: "–", 380: "380ms", 4_100: "4.1s", 59_600: "1m 00s", 8_100_000: "2h 15m"}),
        (formats.percent, {None: "–", 0: "0%", 0.001: "<1%", 0.5: "50%", 0.999: ">99%", 1: "100%"}),
    ],
)
def test_figures_read_the_same_everywhere_and_unknown_is_not_zero(function, examples):
    assert {value: function(value) for value in examples} == examples


def test_markup_in_markdown_stays_text():
    html = render_markdown("<script>alert(1)</script>\n\nA Vec<String> and [x](javascript:alert(1))")

    assert "&lt;script&gt;alert(1)&lt;/script&gt;" in html
    assert "Vec&lt;String&gt;" in html
    assert "<a" not in html


def test_only_web_and_mail_addresses_become_links():
    html = render_markdown("See https://example.com/a?b=1&c=2, setup.py and [the file](/home/dev/a.py).")

    assert html.count("href") == 1
    assert 'href="https://example.com/a?b=1&amp;c=2"' in html
    assert '<a title="/home/dev/a.py">the file</a>' in html


def test_a_table_is_aligned_without_inline_styles():
    assert '<td align="right">5</td>' in render_markdown("| Tea |\n|-:|\n| 5 |")


def test_text_of_endless_brackets_is_shown_as_it_is():
    assert render_markdown("![[" * 30_000).startswith("<pre")


def test_a_remote_image_is_named_and_not_loaded():
    assert render_markdown("![chart](https://example.com/a.png)").strip() == (
        "<p><code>![chart](https://example.com/a.png)</code></p>"
    )


def test_an_empty_corner_of_a_table_is_no_heading():
    assert "<td></td>\n<th>Amount</th>" in render_markdown("| | Amount |\n|-|-|\n| Tea | 5 |")


def test_fenced_code_is_highlighted_and_escaped():
    html = render_markdown("```python\nreturn '<b>'\n```")

    assert '<span class="t-k">return</span>' in html
    assert "&lt;b&gt;" in html


def test_a_diff_has_line_numbers_only_when_known_and_marks_changed_words():
    numbered = diff_rows(unified_diff("keep\nlimit = 16\n", "keep\nlimit = 24\n"))

    assert [(row.kind, row.number) for row in numbered] == [("same", 1), ("removed", 2), ("added", 2)]
    assert numbered[2].parts == [("limit = ", False), ("24", True)]
    assert [row.number for row in diff_rows("@@\n-a\n+b")] == [None, None]
