"""The exceptions that taskloom raises."""


class TaskloomError(Exception):
    """The base of every error that taskloom raises."""


class DefinitionError(TaskloomError):
    """A task is wrong as written. The message has one line for each problem."""


class BadValue(TaskloomError, ValueError):
    """A value cannot be stored, or does not suit the place where it is used."""


class NotFound(TaskloomError, LookupError):
    """There is no run, loop, batch or task by that id, key or name."""


class KeyConflict(TaskloomError):
    """A key already stands for a run with other inputs or another principal."""


class NotAllowed(TaskloomError):
    """The command does not apply to this run, or not in its present state."""


class LogError(TaskloomError):
    """The log cannot be opened, read or written."""


class WriteFailed(LogError):
    """A commit failed, as on a full disk. The call had no effect, and may be made again."""


class DamagedEvent(LogError):
    """A stored event cannot be decoded."""


class AlreadyRunning(TaskloomError):
    """Another runtime owns the log."""


class RuntimeClosed(TaskloomError):
    """The runtime is closed, has died, or belongs to the process that this one forked from."""


class NeverEnds(TaskloomError):
    """On a virtual clock: the run waits for something that time alone will not bring."""


def listing(names: list[str], most: int = 20) -> str:
    """Names as a message gives them."""
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(map(repr, names[:most])) + more or "nothing"
