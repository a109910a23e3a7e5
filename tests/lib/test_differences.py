import pytest

from apps.lib.differences import differences


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ({"a": 1, "b": 2}, {"b": 2, "a": 1}, []),
        (1, True, [("", "changed")]),
        (
            {"a": {"b c": 1}, "x": 1},
            {"a": {"b c": 2}, "y": None},
            [('a["b c"]', "changed"), ("x", "removed"), ("y", "added")],
        ),
        (["a", "b", "c"], ["b", "c", "d"], [("[0]", "removed"), ("[2]", "added")]),
        ([{"n": 1}, "z"], [{"n": 2}, "z"], [("[0].n", "changed")]),
        (list(range(5000)), list(range(5001)), [("[5000]", "added")]),
    ],
)
def test_differences_name_the_smallest_part_that_changed(before, after, expected):
    assert [(each.path, each.change) for each in differences(before, after)] == expected
