"""Which allowances a run or node needs, and whether it has to wait for them."""

from collections.abc import Iterable
from uuid import UUID

from taskloom.actors.context import ActorContext
from taskloom.actors.variables import Variables
from taskloom.events import plans, values
from taskloom.events.errors import BadValue
from taskloom.events.limits import Allowance, Allowances
from taskloom.events.types import MAX_NAME, Address, Error, Wait, storable_text
from taskloom.events.values import Value

_MOST_BITS = 2_000  # `str` may refuse a longer number


def allowances(uses: Iterable[plans.LimitUse], variables: Variables) -> Allowances:
    """Raises BadValue if a `per` variable is not set."""
    return tuple(Allowance(use.name, _key(use, variables) if use.per else "") for use in uses)


def wait_to_begin(
    context: ActorContext, holder: Address, run_id: str, needed: Allowances
) -> Wait | None:
    """For a run or group. One that is paused would hold its slots and do nothing with them."""
    if context.paused_by(run_id):
        return Wait.PAUSE
    return None if context.may_take(holder, needed) else Wait.LIMIT


def deadlock(cycle: str) -> Error:
    remedy = "Raise at_once, or ask for these limits together, in one limit=[...]"
    return Error.of("Deadlock", f"its wait could never end: {cycle}. {remedy}")


def _key(use: plans.LimitUse, variables: Variables) -> str:
    try:
        value = variables.resolve(plans.Source(var=use.per))
    except BadValue as error:
        raise BadValue(f"the limit {use.name!r} is per {use.per!r}, but {error}") from None
    return _as_text(value)


def _as_text(value: Value) -> str:
    """An id is the same whether it comes as text or not."""
    data = values.decode(value)
    if type(data) is float and data.is_integer():
        data = int(data)
    is_number = type(data) is int and data.bit_length() <= _MOST_BITS
    if is_number or (type(data) in (str, UUID) and data != ""):
        text = str(data)
    else:
        text = values.canonical({"": value}).decode()[len('{"":') : -1]
    if text.isprintable() and len(text) <= MAX_NAME:
        return text
    shown = storable_text(ascii(text), MAX_NAME // 2)
    return f"{shown} {values.digest(values.encode(text))}"
