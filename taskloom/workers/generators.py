"""Running a generator step to its end. Its value is the list of what it yields."""

from collections.abc import AsyncGenerator, Generator
from contextlib import aclosing, closing

from taskloom.context import StepAborted, StepContext
from taskloom.events import values
from taskloom.events.errors import BadValue
from taskloom.events.values import Value

_CHUNK = 256


class Yields:
    """Each is encoded as it comes, since a generator may yield one object, changed, many times."""

    def __init__(self, handover: values.Handover, context: StepContext) -> None:
        self._handover = handover
        self._context = context
        # Joined, a small value costs its few bytes, and not an object.
        self._chunks: list[Value] = []
        self._latest: list[Value] = []
        self._count = 0
        self._size = 1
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
                if not self._latest:
                    await asyncio.sleep(0)  # one that never awaits must not keep the loop
        return self

    def encoded(self) -> Value:
        """Raises BadValue if the generator was stopped for what it yielded."""
        if self._refusal:
            raise self._refusal
        earlier = (each for chunk in self._chunks for each in values.split(chunk) or ())
        return values.join([*earlier, *self._latest])

    def _add(self, yielded: object) -> bool:
        """Whether to go on."""
        if self._context.aborted:
            raise StepAborted
        try:
            value = self._handover.encode(yielded, f"the result[{self._count}]")
        except BadValue as refusal:
            self._refusal = refusal
            return False
        self._count += 1
        self._size += len(value) + 1
        if self._size > values.MAX_BYTES:
            self._refusal = BadValue(
                f"the first {self._count:,} values that it yielded are over the limit of "
                f"{values.MAX_BYTES // 2**20} MiB; write them to a file and return the path"
            )
            return False
        self._latest.append(value)
        if len(self._latest) == _CHUNK:
            self._chunks.append(values.join(self._latest))
            self._latest = []
        return True
