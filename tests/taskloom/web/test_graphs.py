"""Laying a Graph out."""

from itertools import combinations

from hypothesis import given, settings
from hypothesis import strategies as st

from taskloom.web.graphs import HEIGHT, WIDTH, lay_out


@settings(max_examples=40, deadline=None)
@given(st.lists(st.sets(st.integers(0, 11)), max_size=12))
def test_no_two_nodes_overlap_and_each_stands_right_of_its_needs(later):
    needs = [[n for n in each if number < n < len(later)] for number, each in enumerate(later)]
    layout = lay_out(needs, range(len(needs)))
    corners = layout.corners

    assert [(e.by, e.needed) for e in layout.edges] == [
        (by, needed) for by, each in enumerate(needs) for needed in each
    ]
    assert all(corners[e.needed][0] + WIDTH < corners[e.by][0] for e in layout.edges)
    for (x, y), (other_x, other_y) in combinations(corners.values(), 2):
        assert x != other_x or abs(y - other_y) > HEIGHT
    assert all(0 <= y <= layout.height - HEIGHT for _, y in corners.values())
