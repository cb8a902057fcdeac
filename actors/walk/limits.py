"""Which allowances a run or node needs, and whether it has to wait for them."""

from collections.abc import Iterable

from taskloom.actors.context import ActorContext
from taskloom.actors.variables import Variables
from taskloom.events import plans
from taskloom.events.errors import BadValue
from taskloom.events.limits import Allowance, Allowances
from taskloom.events.types import Address, Error, Wait, as_key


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
    return as_key(value)
