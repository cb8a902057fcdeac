"""Which errors are worth another attempt."""

from typing import NamedTuple

from taskloom.context import RetryAfter
from taskloom.definition.arguments import ExceptionClasses
from taskloom.events import exceptions
from taskloom.events.errors import TaskloomError
from taskloom.events.instants import Span


class CannotSend(TaskloomError):
    """Something that a step needs cannot reach its worker. Another attempt would not help."""


class RetryOn(NamedTuple):
    on: ExceptionClasses = ()
    never: ExceptionClasses = ()
    never_named: tuple[str, ...] = ()  # of classes whose definition is no longer registered

    @property
    def classes(self) -> ExceptionClasses:
        return self.on + self.never

    def covers(self, error: BaseException) -> bool:
        """In a group of exceptions, one that is never retried outweighs the rest."""
        raised = list(exceptions.inside(error))
        names = {kind.__qualname__ for each in raised for kind in type(each).__mro__}
        never = (*self.never, CannotSend)
        if any(isinstance(each, never) for each in raised) or names & {*self.never_named}:
            return False
        return any(isinstance(each, (*self.on, RetryAfter)) for each in raised)


def delay_asked(error: BaseException) -> Span | None:
    asked = (each.span for each in exceptions.inside(error) if isinstance(each, RetryAfter))
    return max(asked, default=None)
