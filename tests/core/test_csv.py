import csv
import io
import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from apps.core.csv import cell, csv_chunks, csv_response, dollars


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "  =1", "\tx", "\rx", "＝1", '"=1'])
def test_text_that_could_be_a_formula_is_marked_as_text(text):
    assert cell(text) == f"'{text}"


def test_numbers_stay_numbers_and_unknown_stays_empty():
    assert [cell(value) for value in (-3, 0.5, dollars(1), None, True, "a-b")] == [
        *("-3", "0.5", "0.000001", "", "true", "a-b")
    ]


@given(st.text('=+-@ ;,"\t\r\na', max_size=8), st.sampled_from(",;\t"))
def test_no_cell_is_a_formula_whatever_separator_the_spreadsheet_expects(text, separator):
    content = "".join(csv_chunks(["a", "b"], [["x", text]]))
    cells = [each for row in csv.reader(io.StringIO(content, newline=""), delimiter=separator) for each in row]
    assert not [each for each in cells if re.match(r" *[=+\-@]", each)]


def test_a_large_table_is_streamed_under_a_safe_name():
    rows = iter([[number, "x" * 100] for number in range(5000)])
    response = csv_response('a"\r\nb.csv', ["n", "text"], rows)
    chunks = iter(response.streaming_content)
    assert (next(chunks) + next(chunks)).decode("utf-8-sig").startswith("n,text\r\n0,x")
    assert next(rows)[0] < 1000
    assert response["Content-Disposition"] == 'attachment; filename="a-b.csv"'


HOSTILE = st.text('=+ ;,"\t\r\na', max_size=5)


@settings(max_examples=500)
@given(st.lists(st.tuples(HOSTILE.map("{}\n=x".format), HOSTILE, HOSTILE), max_size=3), st.sampled_from(",;\t"))
@example([("a\nb", "x", "a,b;"), ("a\n=1", "x", "y")], ";")
def test_the_lines_of_a_first_cell_stay_as_they_are_and_none_is_a_formula(rows, separator):
    content = "".join(csv_chunks(["a", "b", "c"], rows))

    def read(separator):
        return list(csv.reader(io.StringIO(content, newline=""), delimiter=separator))

    assert [row[0].removeprefix("'") for row in read(",")[1:]] == [row[0] for row in rows]
    assert not [each for row in read(separator) for each in row if re.match(r" *[=+\-@]", each)]
