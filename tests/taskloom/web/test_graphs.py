"""A Graph as a graph, and its critical path."""

import re
from itertools import combinations

from hypothesis import given, settings
from hypothesis import strategies as st

from taskloom import Component, Graph, Sleep, Task
from taskloom.web.graphs import HEIGHT, WIDTH, lay_out
from tests.taskloom.web.support import text_of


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


def test_the_critical_path_goes_through_the_need_that_ended_last(rt, web):
    def stage(name, seconds, *after):
        return Component(name, Sleep(seconds), after=list(after))

    stages = stage("get", 1), stage("slow", 9, "get"), stage("quick", 2, "get"), stage("aside", 5)
    run = rt.start(Task("t", Graph(*stages, stage("join", 1, "slow", "quick"))))
    run.wait()
    page = web.get(f"/runs/{run.id}")

    assert text_of(page, "critical-1").endswith("get → slow → join")
    assert re.findall(r'critical" id="bar-[^"]*" title="(\w+)', page.text) == [
        "get",
        "slow",
        "join",
    ]
    assert (page.text.count('class="edge '), page.text.count('class="edge critical')) == (4, 2)
