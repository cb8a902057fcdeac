import pytest

from taskloom import (
    Child,
    Component,
    DefinitionError,
    If,
    Limit,
    RunTasks,
    Step,
    SubTask,
    Task,
    Var,
    validate,
)

ONE, TWO = Limit("one", at_once=1), Limit("two", at_once=2)
EACH = Limit("each", at_once=1, per=Var("customer"))


def work():
    pass


@pytest.mark.parametrize(
    ("limit", "words"),
    [
        ("api", "give Limit(name, ...)"),
        ([ONE, 4], "limit is 4"),
        (Limit(""), "a limit's name"),
        (Limit("api"), "'api' limits nothing"),
        (Limit("api", at_once=0), "at_once of the limit 'api' is 0"),
        (Limit("api", at_once=Var("n")), "give a whole number"),
        (Limit("api", rate=5), "as in (5, 1)"),
        (Limit("api", rate=(5, 0)), "the rate's period of the limit 'api'"),
        (Limit("api", 1, per="customer"), "give a Var"),
        ([ONE, Limit("one", at_once=2)], "other settings elsewhere in this task"),
    ],
)
def test_a_wrong_limit_is_named_wherever_it_stands(limit, words):
    nodes = Step(work, limit=limit), Component("part", limit=limit)
    for task in (Task("job", limit=limit), *(Task("job", node) for node in nodes)):
        (problem,) = validate(task)
        assert words in problem


@pytest.mark.parametrize("other", [Limit("one", 2), Limit("one", 1, per=Var("x"))])
def test_registered_definitions_must_agree(rt, other):
    rt.register(Task("first", limit=ONE))
    with pytest.raises(DefinitionError, match="'one' has other settings in task 'first'"):
        rt.start(Task("second", Step(work, limit=other)))
    assert (
        "other settings"
        in validate(Task("a", Child(Task("b", limit=ONE), delay=1), limit=other))[0]
    )
    rt.register(Task("first", limit=other))
    assert [row.at_once for row in rt.views.limits()] == [other.at_once]


def child(limit, **options):
    return Child(Task("child", Step(work, limit=limit)), **options)


@pytest.mark.parametrize(
    "task",
    [
        Task("job", Step(work, limit=ONE), limit=ONE),
        Task("job", Child(Task("child", limit=ONE)), limit=[TWO, ONE]),
        Task("job", Component("lock", RunTasks(child(ONE), [1]), limit=ONE)),
        Task("job", Component("lock", If(Var("x"), [child(TWO)]), limit=TWO), limit=TWO),
        Task("job", SubTask(Step(work, limit=EACH), times=2), limit=EACH),
        Task("job", child(EACH, inputs={"customer": Var("customer")}), limit=EACH),
    ],
)
def test_a_wait_for_ones_own_slot_is_refused(task):
    (problem,) = validate(task)
    assert "holds while it waits for that; raise at_once" in problem


@pytest.mark.parametrize(
    "task",
    [
        Task("job", Step(work, limit=TWO), limit=TWO),
        Task("job", Component("lock", work, limit=ONE), Step(work, limit=ONE)),
        Task("job", child(ONE, delay=1), limit=ONE),
        Task("job", child(EACH, inputs={"customer": Var("partner")}), limit=EACH),
        Task("job", Step(work, into="customer"), Step(work, limit=EACH), limit=EACH),
        Task("job", RunTasks(Step(work, limit=EACH), Var("rows")), limit=EACH),
        Task("job", Step(work, limit=Limit("r", rate=(1, 1))), limit=Limit("r", rate=(1, 1))),
    ],
)
def test_a_wait_that_may_end_is_not(task):
    assert validate(task) == []
