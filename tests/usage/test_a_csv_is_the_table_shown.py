import csv
import html
import io
import re
from decimal import Decimal

import pytest
from django.core.management import call_command

from apps.core.templatetags.formats import money
from tests.support.stores import import_store

# A page, the label of its CSV link, which of its tables that is, and the CSV's column that heads each row.
TABLES = [
    ("/usage/?by=model", "CSV by model", 0, "model"),
    ("/usage/?by=project&from=2026-09-02&to=", "CSV by project", 0, "project"),
    ("/usage/?by=class", "CSV by token class", 0, "class"),
    ("/usage/?by=class&view=days", "CSV by token class", 1, "class"),
    ("/usage/sessions/?model=claude-haiku-4-5", None, 0, "title"),
    ("/usage/prices/", None, 0, "model"),
    ("/tools/?sort=calls", "CSV by command", 0, "command"),
    ("/tools/?sort=calls", "CSV by tool", 1, "name"),
    ("/tools/commands/?sort=name", None, 0, "command"),
    ("/tools/calls/?tool=Bash&sort=slowest", None, 0, "target"),
    ("/files/?sort=path&q=.py", None, 0, "path"),
    ("/files/mentions/?path=a.py", None, 0, "command"),
    ("/?sort=title&project=shop", None, 0, "title"),
]


@pytest.fixture(autouse=True)
def work(admin, store, spend):
    first = spend("s1", "2026-09-01T09:00", 3)
    for name in ("mcp__jira__get", "mcp__jira__search", "mcp__jira__search", "mcp__wiki__read"):
        first.call(name, {})
    first.call("Bash", {"command": "cat a.py"}, "Timed out after 12345 ms", failed=True)
    first.call("Bash", {"command": "wc a.py"}, seconds=9)
    for name in ("B.py", "a.py", "notes.md"):
        first.call("Edit", {"file_path": name, "old_string": "one\ntwo", "new_string": "=three\nfour"})
    spend("s2", "2026-09-02T09:00", 5, cwd="/home/dev/blog")
    spend("s3", "2026-09-02T10:00", 1, model="large-1")
    import_store(store, owner=admin)


def read(client, path, label=None, table=0):
    """The page's rows as the text of their cells, and the rows of the CSV that it links to."""
    page = " ".join(client.get(path).text.split())
    link = re.search(rf'href="([^"]*)"{f" aria-label=.{label}." if label else ""} download', page)[1]
    address = html.unescape(link if link.startswith("/") else path.partition("?")[0] + link)
    file = list(csv.DictReader(io.StringIO(client.get(address).getvalue().decode("utf-8-sig"), newline="")))
    tables = page.split("<table")[1:] or [""]
    rows = re.findall(r"<tr data-row.*?</tr>", tables[table].partition("</table>")[0], re.DOTALL)
    return [list(map(text_of, re.findall(r"<t[hd]\b.*?</t[hd]>", row, re.DOTALL))) for row in rows], file


def text_of(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup)).split())


@pytest.mark.parametrize(("path", "label", "table", "name"), TABLES)
def test_it_has_the_same_rows_in_the_same_order(signed_in, path, label, table, name):
    shown, file = read(signed_in, path, label, table)

    assert len(shown) == len(file) > 1
    for cells, row in zip(shown, file, strict=True):
        assert row[name].removeprefix("mcp__").replace("__", " · ") in " ".join(cells[:2])
        if row.get("cost_usd"):
            assert cells[-1].startswith(money(int(Decimal(row["cost_usd"]) * 10**6), estimated=True))


def test_days_come_newest_first_with_the_columns_of_the_page(signed_in):
    shown, file = read(signed_in, "/usage/?view=days", "CSV by day")

    assert [cells[0] for cells in shown] == ["Wed 2 Sep 2026", "Tue 1 Sep 2026"]
    assert list(file[0].items()) == [
        *[("day", "2026-09-02"), ("requests", "2"), ("input_tokens", "0"), ("cache_read_tokens", "0")],
        *[("cache_write_tokens", "0"), ("output_tokens", "1200000"), ("cache_share", ""), ("recorded_cost_usd", "")],
        *[("estimated_cost_usd", "5.000000"), ("cost_usd", "5.000000"), ("unpriced_requests", "1")],
    ]


def test_the_chart_s_is_by_day_and_by_what_it_stacks(signed_in):
    _, by_model = read(signed_in, "/usage/?from=2026-09-02", "CSV of the chart")
    _, by_class = read(signed_in, "/usage/?from=2026-09-02&by=class", "CSV of the chart")

    assert [(row["model"], row["cost_usd"]) for row in by_model] == [("claude-haiku-4-5", "5.000000"), ("large-1", "")]
    assert list(by_class[-1].values()) == ["2026-09-02", "Output", "1200000", "5.000000"]


def test_cells_hold_what_the_page_says(signed_in):
    _, tools = read(signed_in, "/tools/?sort=calls", "CSV by tool")
    _, calls = read(signed_in, "/tools/calls/?status=failed")
    _, prices = read(signed_in, "/usage/prices/")
    _, files = read(signed_in, "/files/?sort=path")

    assert [(row["name"], row["calls"]) for row in tools if row["is_server_total"] == "true"] == [("jira", "3")]
    assert [row["error"] for row in calls] == ["Timed out after 12345 ms"]
    assert [(row["model"], row["requests"]) for row in prices] == [("large-1", "1"), ("claude-haiku-4-5", "11")]
    assert [row["path"] for row in files] == ["a.py", "B.py", "notes.md"]


def test_a_diff_keeps_its_lines(signed_in):
    _, [edit] = read(signed_in, "/files/edits/?path=a.py")

    assert edit["diff"] == "'@@\n-one\n-two\n+=three\n+four"


def test_the_command_s_days_are_those_that_it_prints(capsys):
    call_command("usage", "--by", "day", "--csv", "--tz", "UTC")

    assert [row["day"] for row in csv.DictReader(io.StringIO(capsys.readouterr().out))] == ["2026-09-01", "2026-09-02"]
