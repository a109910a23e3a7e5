from apps.checkpoints.graph import MAX_LANES, strips
from apps.checkpoints.lineage import Link


def link(key, parent=None, depth=0, lacks_parent=False):
    return Link(key, depth, parent, lacks_parent)


def test_a_branch_takes_its_own_lane_and_joins_its_parent():
    newest, abandoned, parent = strips([link("c", "a"), link("b", "a"), link("a")], 0, 3)

    assert (newest.x, abandoned.x, parent.x) == (8, 24, 8)
    assert abandoned.lines == "M8 0V48M24 24V48"
    assert parent.lines == "M8 0C8 24 8 24 8 24M24 0C24 24 24 24 8 24"


def test_a_subgraph_is_indented_even_where_the_first_lane_is_free():
    assert [strip.x for strip in strips([link("s", depth=1), link("a")], 0, 2)] == [24, 8]


def test_a_missing_parent_is_a_stub():
    [strip] = strips([link("b", lacks_parent=True)], 0, 1)

    assert (strip.lines, strip.stub) == ("", "M8 24V48")


def test_a_line_runs_on_across_pages():
    links = [link("d", "a"), link("c", "b"), link("b"), link("a")]

    assert strips(links, 1, 2) == strips(links, 0, 4)[1:3]


def test_many_branches_do_not_widen_the_graph_without_limit():
    links = [*(link(str(n), "root") for n in range(50)), link("root")]

    assert strips(links, 0, 51)[0].width == MAX_LANES * 16
