"""Running a generator step to its end. Its value is the list of what it yields."""

from collections.abc import AsyncGenerator, Generator
from contextlib import aclosing, closing

from taskloom.context import StepAborted, StepContext
from taskloom.events import values
from taskloom.events.errors import BadValue
from taskloom.events.values import Value

_YIELDS_A_BREATH = 256


class Yields:
    """Each is encoded as it comes, since a generator may yield one object, changed, many times."""

    def __init__(self, handover: values.Handover, context: StepContext) -> None:
        self._handover = handover
        self._context = context
        # Joined, a small value costs its few bytes, and not an object.
        self._json = bytearray(b"[")  # each member is followed by a comma
        self._count = 0
        self._refusal: BadValue | None = None

    def __bool__(self) -> bool:
        """For a condition or a validator, as for the list."""
        return bool(self._count or self._refusal)

    def __repr__(self) -> str:
        return "[...]" if self else "[]"

    def drain(self, generator: Generator[object, None, object]) -> "Yields":
        with closing(generator):
            for each in generator:
                if not self._add(each):
                    break
        return self

    async def drain_async(self, generator: AsyncGenerator[object, None]) -> "Yields":
        import asyncio

        async with aclosing(generator):
            async for each in generator:
                if not self._add(each):
                    break
                if not self._count % _YIELDS_A_BREATH:
                    await asyncio.sleep(0)  # one that never awaits must not keep the loop
        return self

    def encoded(self) -> Value:
        """Raises BadValue if the generator was stopped for what it yielded."""
        if self._refusal:
            raise self._refusal
        return Value(bytes(self._json).removesuffix(b",") + b"]")

    def _add(self, yielded: object) -> bool:
        """Whether to go on."""
        if self._context.aborted:
            raise StepAborted
        try:
            self._json += self._handover.encode(yielded, f"the result[{self._count}]")
            self._json += b","
            self._count += 1
            if len(self._json) > values.MAX_BYTES:
                raise BadValue(
                    f"the first {self._count:,} values that it yielded are over the limit of "
                    f"{values.MAX_BYTES // 2**20} MiB; write them to a file and return the path"
                )
        except BadValue as refusal:
            self._refusal = refusal
        return self._refusal is None
