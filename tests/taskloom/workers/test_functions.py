import sys
from dataclasses import dataclass
from functools import cache, partial, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import pytest

from taskloom import BadValue, Component, If, Retry, RunTasks, Step, SubTask, Task, Var, validate
from taskloom.actors.variables import BatchKeys, Variables
from taskloom.events import plans, values
from taskloom.workers.functions import Function, Sources
from tests.taskloom.workers.steps import Photo
from tests.taskloom.workers.support import attempts

if TYPE_CHECKING:
    from decimal import Context


@pytest.fixture
def rt(open_runtime):
    return open_runtime(resources={"session": "the session"})


@pytest.fixture
def call(rt):
    def call(function, variables=None, **options):
        outcome = rt.start(Task("job", Step(function, name="it", **options)), variables).wait()
        return outcome.error or outcome.value

    return call


@pytest.fixture
def batch(rt):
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


@pytest.mark.parametrize("item", [{"id": 1}, {}, 7])
def test_a_template_that_takes_no_key_gets_the_item_over_a_variable_or_a_default(batch, item):
    assert batch(lambda user: user, [item], {"user": "admin"}) == [item]
    assert batch(lambda row=None: row, [item]) == [item]


def test_a_template_that_takes_item_or_a_key_fills_its_first_parameter_as_any_other(batch):
    assert batch(lambda by, item: by * item, [2], {"by": 3}) == [6]
    assert batch(lambda user, id: (user, id), [{"id": 1}], {"user": "admin"}) == [("admin", 1)]
    assert batch(lambda unit="m", id=0: (unit, id), [{"id": 1}]) == [("m", 1)]
    assert batch(lambda item, count: item, [{"item": "apple", "count": 2}]) == ["apple"]


def test_the_item_passes_over_parameters_that_inputs_fill(batch):
    def send(text, user="nobody"):
        return text, user

    assert batch(send, ["ada"], inputs={"text": "hi"}) == [("hi", "ada")]
    assert batch(Step(send, {"text": "hi"}), ["ada"], {"user": "admin"}) == [("hi", "ada")]
    assert batch(Step(send, {"text": Var("item")}), ["hi"]) == [("hi", "nobody")]


def test_double_star_gets_the_items_keys_and_no_other_variable(batch):
    row = {"id": 1, "size": 2}
    assert batch(lambda **row: row, [row], {"other": 0}) == [row]
    assert batch(lambda id, **rest: (id, rest), [row], inputs={"size": 3}) == [(1, {"size": 3})]
    assert batch(partial(lambda id, **rest: (id, rest), 0), [row]) == [(0, {"size": 2})]


def test_what_a_step_reads_leaves_out_inputs_resources_partials_and_the_item():
    function = Function(partial(lambda row, given, session, bound, by, unset=0: 0, bound=1))
    step = plans.Step(name="it", inputs={"given": plans.Source()}, takes_item=True)
    variables = Variables({"by": values.NULL}).for_item(values.encode(7), {})
    assert function.sources(step, variables, {"session"}) == Sources(
        ["session"], ["by", "unset"], "row"
    )


def test_an_item_is_not_taken_whole_if_another_has_the_key():
    keys = BatchKeys([values.encode({"path": "a"})])
    variables = Variables({}).for_item(values.encode({"file": "b"}), {}, keys)
    step = plans.Step(name="it", takes_item=True)
    assert Function(lambda path: path).sources(step, variables, ()).item is None


def use(session):
    return session


@pytest.mark.parametrize(
    "node",
    [Step(use, retry=Retry(2)), If(use, then=[]), SubTask(use, times=1)],
    ids=lambda node: type(node).__name__,
)
def test_a_resource_and_an_input_or_key_of_one_name_are_refused(rt, node):
    both = "could take 'session' from the resource 'session' or from the {} 'session'"
    if isinstance(node, If):
        run = rt.start(Task("job", node), {"session": "mine"})
        assert both.format("run's input") in run.wait().error
        assert attempts(rt, run) == []
    else:
        with pytest.raises(BadValue, match=both.format("run's input")):
            rt.start(Task("job", node), {"session": "mine"})
    batch = RunTasks(Component("each", node), items=[{"session": "mine"}])
    assert both.format("item's key") in rt.start(Task("batch", batch)).wait().error


def test_inputs_settle_a_clash_with_a_resource(call, batch):
    chosen, items = {"session": Var("session")}, [{"session": "key"}]
    assert call(use, {"session": "mine"}, inputs=chosen) == "mine"
    assert batch(Step(use, chosen), items) == ["key"]
    for template in (use, Component("each", SubTask(use, times=1))):
        assert batch(template, items, {"session": "mine"}, inputs=chosen) == ["mine"]


def test_errors_leaves_a_default_alone_until_something_has_failed(rt, call, batch):
    def read(errors="replace"):
        return errors

    assert call(read) == "replace"
    assert call(lambda errors: errors) == {}
    assert batch(read, [{"errors": []}]) == [[]]
    failing = Step(lambda: 1 / 0, name="divide", on_failure="ignore")
    assert list(rt.start(Task("failing", failing, read)).result()) == ["divide"]


@pytest.mark.skipif(sys.version_info < (3, 14), reason="annotations are evaluated at once")
@pytest.mark.parametrize("decorate", [lambda function: function, partial, cache])
def test_deferred_annotations_are_read_one_by_one_and_at_first_use(open_runtime, decorate):
    def look(context: Context, sizes: tuple[Later, ...], count: int, other: Context | None = None):  # noqa: F821
        return context, sizes[0].width, count

    task = Task("job", Step(decorate(look), {"count": "2"}, name="look"))
    assert validate(task) == []
    rt = open_runtime(task)

    @dataclass(frozen=True)
    class Later:
        width: int

    assert rt.start(task, {"context": "7", "sizes": [{"width": "3"}]}).result() == ("7", 3, 2)


def test_functions_must_hold_functions(open_runtime):
    with pytest.raises(BadValue, match=r"functions\['resize'\] is 3; give a function"):
        open_runtime(functions={"resize": 3})
