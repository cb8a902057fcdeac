"""A decorated step works as it does when it is called by hand."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache, partial, singledispatch, update_wrapper, wraps
from unittest import mock

import pytest

from taskloom import Retry, RunTasks, Step, Task, current, validate
from taskloom.definition.signatures import parameter_names
from tests.support import PATIENCE, Latch
from tests.taskloom.workers.support import attempts


class Session:
    def __str__(self):
        return "open"


def plain(function):
    @wraps(function)
    def wrapper(*args, **kwargs):
        return function(*args, **kwargs)

    return wrapper


def by_keyword(function):
    @wraps(function)
    def wrapper(*args, **kwargs):
        return function(*args, session=Session(), **kwargs)

    return wrapper


def by_position(function):
    @wraps(function)
    def wrapper(*args, **kwargs):
        return function(Session(), *args, **kwargs)

    return wrapper


def only_by_position(function):
    return wraps(function)(lambda *args: function(Session(), *args))


def overriding(function):
    @wraps(function)
    def wrapper(**kwargs):
        with suppress(KeyError):
            kwargs["session"] = Session()
            return function(**kwargs)

    return wrapper


def spelled_out(function):
    @wraps(function)
    def wrapper(number):
        return function(Session(), number)

    return wrapper


def without_wraps(function):
    def wrapper(*args, **kwargs):
        return function(Session(), *args, **kwargs)

    return wrapper


def in_a_pool(function):
    @wraps(function)
    def wrapper(*args, **kwargs):
        with ThreadPoolExecutor() as pool:
            return pool.submit(function, Session(), *args, **kwargs).result()

    return wrapper


def with_session(function, *args, **kwargs):
    return function(Session(), *args, **kwargs)


class Supplying:
    def __init__(self, function):
        self.__function = function

    def __call__(self, *args, **kwargs):
        return self.__function(Session(), *args, **kwargs)


@contextmanager
def timed():
    yield


SUPPLIERS = {
    "keyword": by_keyword,
    "position": by_position,
    "position only": only_by_position,
    "override": overriding,
    "spelled out": spelled_out,
    "no wraps": without_wraps,
    "pool": in_a_pool,
    "instance": lambda function: update_wrapper(Supplying(function), function),
    "instance, no wraps": Supplying,
    "partial": lambda function: partial(with_session, function),
    "stacked": lambda function: plain(cache(timed()(by_keyword(plain(function))))),
    "mock": mock.patch("shutil.which", __str__=lambda self: "open"),
}
suppliers = pytest.mark.parametrize("decorate", SUPPLIERS.values(), ids=SUPPLIERS)


def new_save():
    def save(session: Session, order: int):
        return f"{session} {order + 1}"

    return save


def run(rt, function, variables=None, **options):
    return rt.start(Task("job", Step(function, name="it", **options)), variables)


@suppliers
def test_what_a_wrapper_supplies_is_not_asked_for_or_passed(rt, decorate):
    save = decorate(new_save())
    assert parameter_names(save) == ("order",)
    assert run(rt, save, {"order": "7"}).result() == "open 8"
    assert run(rt, save, {"order": 7, "session": "a variable"}).result() == "open 8"


@suppliers
def test_an_item_goes_to_the_first_parameter_that_the_wrapper_leaves(rt, decorate):
    batch = RunTasks(Step(decorate(new_save()), name="it"), items=[1, 2])
    assert rt.start(Task("job", batch)).result() == ["open 2", "open 3"]


@suppliers
def test_a_missing_input_is_named_and_not_retried(rt, decorate):
    started = run(rt, decorate(new_save()), retry=Retry(3))
    assert started.wait().error.startswith("it: MissingInput: 'it' needs 'order'; there is nothing")
    assert attempts(rt, started) == []


def test_a_wrapper_whose_source_does_not_show_what_it_supplies_is_tried(rt):
    def retrying(function, *args, **kwargs):
        try:
            return with_session(function, *args, **kwargs)
        except Exception as error:
            raise RuntimeError("gave up") from error

    save = new_save()
    hidden = wraps(save)(lambda *args, **kwargs: retrying(save, *args, **kwargs))
    sourceless = wraps(save)(eval("lambda **named: save('open', **named)", {"save": save}))
    for function in (hidden, sourceless):
        assert run(rt, function, {"order": 7}).result() == "open 8"
        started = run(rt, function, retry=Retry(3))
        assert "MissingInput: 'it' needs 'order';" in started.wait().error
        assert attempts(rt, started) == []


def test_a_missing_input_does_not_move_the_others_up_a_place(rt):
    def charge(amount, times=1):
        return amount * times

    sourceless = wraps(charge)(eval("lambda *given: charge(*given)", {"charge": charge}))
    assert "needs 'amount'" in run(rt, sourceless, {"times": 3}).wait().error


def test_a_wrapper_that_swallows_errors_does_not_hide_a_missing_input(rt):
    def charge(amount): ...

    @wraps(charge)
    def quietly(*args, **kwargs):
        with suppress(Exception):
            return charge(*args, **kwargs)

    assert "needs 'amount'" in run(rt, quietly).wait().error


def test_a_wrapper_may_supply_only_what_the_caller_leaves_out(rt):
    def save(session, order):
        return session, order

    @wraps(save)
    def provided(**kwargs):
        kwargs.setdefault("session", "new")
        return save(**kwargs)

    assert run(rt, provided, {"order": 1}).result() == ("new", 1)
    assert run(rt, provided, {"order": 1, "session": "mine"}).result() == ("mine", 1)
    assert rt.start(Task("batch", RunTasks(provided, items=[1]))).result() == [("new", 1)]


def test_a_wrapper_may_supply_the_last_argument(rt):
    def save(order, session):
        return order, session

    last = wraps(save)(lambda *args, **kwargs: save(*args, "open", **kwargs))
    assert run(rt, last, {"order": 1}).result() == (1, "open")


def test_a_wrapper_that_indexes_its_arguments_gets_them_by_position(rt):
    @singledispatch
    def show(value):
        return "other"

    show.register(int, lambda value: "a number")
    assert run(rt, show, {"value": 1}).result() == "a number"


def test_a_wrapper_gets_parameters_of_its_own(rt):
    def purge(folder):
        return f"purged {folder}"

    @wraps(purge)
    def guarded(*args, dry_run=False, **kwargs):
        return "kept" if dry_run else purge(*args, **kwargs)

    assert run(rt, guarded, {"folder": "a", "dry_run": True}).result() == "kept"
    assert run(rt, guarded, {"folder": "a"}, inputs={"dry_run": True}).result() == "kept"
    assert rt.start(Task("batch", RunTasks(guarded, items=["a"]))).result() == ["purged a"]


def test_decorated_methods_are_filled(rt):
    class Store:
        @by_keyword
        def save(self, order: int, session):
            return f"{session} {order}"

        @cache  # noqa: B019
        def double(self, order: int):
            return order * 2

    assert run(rt, Store().save, {"order": "7", "session": 0}).result() == "open 7"
    assert run(rt, Store().double, {"order": "7"}).result() == 14


def test_a_wrapper_without_wraps_never_runs_on_its_defaults(rt):
    def purge(dry_run=False):
        return dry_run

    def deferred(*args, **kwargs):
        return (lambda: purge(*args, **kwargs))()

    sourceless = eval("lambda function: lambda **named: function(**named)")(purge)
    for function in (deferred, sourceless):
        assert run(rt, function, {"dry_run": True}).result() is True


def test_a_wrapper_that_may_wrap_either_of_two_functions_is_refused():
    def either(first, second):
        return lambda **named: first(**named) or second(**named)

    (problem,) = validate(Task("job", Step(either(new_save(), new_save()), name="it")))
    assert "any of 'first', 'second'; give the wrapper @functools.wraps" in problem


def test_a_function_that_only_takes_any_name_is_no_wrapper(rt):
    def count(named, size=0):
        return len(named)

    def report(**named):
        return count(named)

    assert run(rt, report, {"size": 5}, inputs={"a": 1, "b": 2}).result() == 2


def test_wrapped_async_steps_share_the_loop_and_take_no_worker(open_runtime):
    barrier = asyncio.Barrier(5)

    @plain
    async def meet(item):
        await barrier.wait()
        return threading.current_thread().name

    started = open_runtime(workers=1).start(Task("job", RunTasks(meet, items=list(range(5)))))
    assert started.result() == ["taskloom-loop"] * 5


@pytest.mark.parametrize("wrap", [plain, lambda function: lambda: function()])
def test_a_coroutine_from_a_plain_function_is_cancelled_when_given_up(rt, wrap):
    entered, cancelled = threading.Event(), threading.Event()

    async def charge():
        entered.set()
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.set()

    started = run(rt, wrap(charge))
    assert entered.wait(PATIENCE)
    started.abort()
    assert cancelled.wait(PATIENCE)


def test_a_wrapper_that_blocks_holds_up_no_other_async_step(open_runtime):
    rt, latch, user = open_runtime(clock=None), Latch(), ContextVar("user")

    async def greet():
        return user.get(None), current().step

    @wraps(greet)
    def blocking():
        latch.hold()
        user.set("ada")
        return greet()

    held = rt.start(Task("held", blocking))
    latch.wait_until_held()
    assert run(rt, greet).result(PATIENCE) == (None, "it")
    latch.release()
    assert held.result(PATIENCE) == ("ada", "greet")


def test_a_wrapper_that_runs_the_coroutine_itself_is_a_thread_step(rt):
    async def where():
        return threading.current_thread().name

    assert (
        run(rt, wraps(where)(lambda: asyncio.run(where()))).result().startswith("taskloom-worker")
    )


def test_a_wrapper_that_makes_a_task_is_called_on_the_loop(rt):
    async def double(size):
        return size * 2

    in_a_task = wraps(double)(lambda **named: asyncio.create_task(double(**named)))
    assert run(rt, plain(in_a_task), {"size": 2}).result() == 4


def bill(amount=1):
    return amount


def refund(amount=1):
    return -amount


def note(**fields):
    return fields


class Till:
    def take(self, amount=1):
        return amount

    def delegate(self, **options):
        return self.take(**options)


TILL = Till()


def noting(*args, **kwargs):
    note(**kwargs)
    return bill(*args, **kwargs)


def by_default(*args, function=bill, **kwargs):
    return function(*args, **kwargs)


@pytest.mark.parametrize(
    "function",
    [
        lambda **kwargs: bill(**kwargs),
        lambda *args: TILL.take(*args),
        TILL.delegate,
        noting,
        by_default,
    ],
)
def test_a_wrapper_round_a_global_or_a_method_gets_its_inputs(rt, function):
    assert rt.start(Task("job", Step(function, name="pay")), {"amount": 5}).result() == 5


def test_such_a_wrapper_still_takes_inputs_for_itself(rt):
    def tipping(**kwargs):
        return kwargs.pop("tip") + bill(**kwargs)

    assert rt.start(Task("job", Step(tipping, inputs={"tip": 2})), {"amount": 5}).result() == 7


def test_one_that_may_call_either_of_two_globals_is_refused():
    def either(**kwargs):
        return bill(**kwargs) if kwargs else refund(**kwargs)

    (problem,) = validate(Task("job", either))
    assert "may pass its arguments to any of 'bill', 'refund'" in problem


def test_a_function_with_parameters_of_its_own_is_not_taken_for_a_wrapper():
    def settle(owed, **kwargs):
        return bill(**kwargs) if owed else refund(**kwargs)

    assert parameter_names(settle) == ("owed",)
