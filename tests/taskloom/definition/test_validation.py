"""Checking a task with its descendants, beforehand and at `start`."""

import pytest

from taskloom import Child, DefinitionError, Runtime, Sleep, Step, SubTask, Task, validate


def work():
    pass


def test_validate_lists_every_problem_of_a_task_and_its_descendants():
    grandchild = Task("grandchild", Sleep(-1))
    task = Task("job", SubTask(work), Step(work, on="gpu"), Child(Task("child", Child(grandchild))))
    assert [problem.partition(":")[0] for problem in validate(task)] == [
        "task 'job', SubTask",
        "task 'job', Step 'work'",
        "task 'grandchild', Sleep",
    ]


def test_an_unknown_child_is_named_beside_the_known_tasks():
    assert validate(Task("job", Child("clean_up")), [Task("cleanup", work)]) == [
        "task 'job', Child 'clean_up': no task is called 'clean_up'; there is 'cleanup', 'job'. "
        "Pass the Task itself, or list it in tasks="
    ]


def test_validate_finds_children_by_name_and_passes_over_unrelated_tasks():
    task, child = Task("job", Child("child")), Task("child", work)
    assert validate(task, [child, Task("unrelated", Sleep(-1))]) == []
    assert validate(task, child) == []


def test_two_different_tasks_may_not_share_a_name():
    task = Task("job", Child(Task("child", work)), Child(Task("child", Sleep(1))))
    assert validate(task) == ["two different tasks are called 'child'; rename one"]


def test_a_task_that_is_written_twice_alike_is_one_task():
    assert validate(Task("job", Child(Task("child", work)), Child(Task("child", work)))) == []


def test_starting_an_invalid_task_raises_what_validate_lists_and_records_nothing(rt):
    task = Task("job", Sleep(-1), SubTask(work))
    with pytest.raises(DefinitionError) as raised:
        rt.start(task)
    assert str(raised.value).splitlines() == validate(task)
    assert list(rt.events()) == []


def test_an_invalid_child_makes_its_parent_invalid(rt):
    with pytest.raises(DefinitionError, match="task 'child', Sleep"):
        rt.start(Task("job", work, Child(Task("child", Sleep(-1)))))


def test_an_invalid_definition_leaves_the_registered_one_in_force(open_runtime):
    rt = open_runtime(Task("job", Step(lambda: "sound", name="work")))
    with pytest.raises(DefinitionError):
        rt.start(Task("job", Step(lambda: "broken", name="work"), Sleep(-1)))
    assert rt.start("job").result() == "sound"


@pytest.mark.parametrize(
    ("task", "message"), [(Task("job", Sleep(-1)), "task 'job'"), (work, "is not a task")]
)
def test_a_runtime_refuses_a_wrong_task_before_it_creates_a_file(db, task, message):
    with pytest.raises(DefinitionError, match=message):
        Runtime(db, [task])
    assert not db.exists()
