from dataclasses import dataclass
from functools import partial, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import pytest

from taskloom import BadValue, Retry, RunTasks, Step, Task, Var
from tests.taskloom.workers.steps import Photo

if TYPE_CHECKING:
    from decimal import Context


@pytest.fixture
def call(open_runtime):
    rt = open_runtime(resources={"session": "the session"})

    def call(function, variables=None, **options):
        outcome = rt.start(Task("job", Step(function, name="it", **options)), variables).wait()
        return outcome.error or outcome.value

    return call


@pytest.fixture
def batch(open_runtime):
    rt = open_runtime(resources={"session": "the session"})

    def batch(function, items, variables=None, **options):
        task = Task("job", RunTasks(function, items=items, name="it", **options))
        return rt.start(task, variables).result()

    return batch


def test_inputs_come_before_resources_before_variables_before_defaults(call):
    def sources(size, session, folder, kind="default"):
        return size, session, folder, kind

    variables = {"size": 1, "folder": "variable", "spare": 0}
    filled = call(sources, variables, inputs={"size": Var("spare")})
    assert filled == (0, "the session", "variable", "default")
    assert call(sources, variables, inputs={"session": None})[1] is None


def test_a_missing_parameter_lists_what_was_wanted_and_what_there_was(call):
    error = call(lambda path, size, colour: 1, {"colour": 1}, retry=Retry(3))
    assert error == (
        "it: MissingInput: 'it' needs 'path', 'size'; there is 'colour', 'session'. "
        "Give it as an input, or as an earlier node's into="
    )


def test_positional_only_and_keyword_only_parameters_are_filled(call):
    def span(start, step=5, stop=9, /, *, unit):
        return start, step, stop, unit

    assert call(span, {"start": 1, "stop": 2, "unit": "m"}) == (1, 5, 2, "m")


def test_star_arguments_get_only_the_steps_inputs(call):
    assert call(lambda *rest, **named: (rest, named), {"a": 1}, inputs={"b": 2}) == ((), {"b": 2})


def upload(bucket, path: Path):
    return bucket, path


def test_a_partial_keeps_what_it_has_bound_unless_the_inputs_override_it(call):
    variables = {"bucket": "variable", "path": "a"}
    assert call(partial(upload, "bound"), variables) == ("bound", Path("a"))
    assert call(partial(upload, bucket="bound"), variables) == ("bound", Path("a"))
    assert call(partial(upload, bucket="bound"), variables, inputs={"bucket": 1})[0] == 1


def test_methods_callable_objects_classes_and_decorated_functions_are_filled(call):
    class Doubler:
        def __call__(self, size: "int"):
            return size * 2

    @dataclass
    class Box:
        size: "int"

    @wraps(Doubler().__call__)
    def decorated(*positional, **named):
        return Doubler()(*positional, **named)

    for function in (Doubler(), Doubler().__call__, decorated):
        assert call(function, {"size": "4"}) == 8
    assert call(Box, {"size": "4"}) == {"size": 4}


def test_a_string_annotation_converts_and_one_that_names_nothing_does_not(call):
    def look(photo: "Photo", context: "Context"):
        return photo.width, context

    assert call(look, {"photo": {"path": "a", "width": "3"}, "context": "7"}) == (3, "7")


def test_a_value_that_does_not_fit_names_the_parameter_and_the_place(call):
    def look(photos: list[Photo]): ...

    error = call(look, {"photos": [{"path": "a", "width": "wide"}]})
    assert "parameter 'photos'" in error and "$[0].width" in error


def test_a_step_gets_a_copy(rt):
    task = Task("job", Step(lambda sizes: sizes.append(2), name="spoil"))
    assert rt.start(task, {"sizes": [1]}).wait().variables["sizes"] == [1]


def test_an_item_fills_the_first_parameter_that_is_no_resource_and_is_not_bound(batch):
    assert batch(lambda session, size, by: size * by, [1, 2], {"by": 3, "size": 9}) == [3, 6]
    assert batch(partial(upload, bucket="bound"), ["a"]) == [("bound", Path("a"))]


def test_a_mapping_item_fills_by_its_keys_and_whole_as_item(batch):
    assert batch(lambda size, item: (size, item), [{"size": 1}]) == [(1, {"size": 1})]


@pytest.mark.parametrize("annotation", [Photo, Photo | None, Annotated[Photo, "a note"]])
def test_a_record_item_fills_the_first_parameter_that_asks_for_one(batch, annotation):
    def width(photo: annotation):
        return photo.width

    assert batch(width, [Photo(Path("a"), 3)]) == [3]


def test_functions_must_hold_functions(open_runtime):
    with pytest.raises(BadValue, match=r"functions\['resize'\] is 3; give a function"):
        open_runtime(functions={"resize": 3})
