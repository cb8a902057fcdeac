"""What goes into one call of a step, and what comes out of it."""

from typing import Any

from taskloom.events.values.codec import Value, decode, encode
from taskloom.events.values.convert import convert


class Handover:
    """Both methods raise BadValue."""

    def load(self, value: Value, annotation: Any) -> Any:
        return convert(decode(value), annotation)

    def encode(self, result: object, label: str) -> Value:
        return encode(result, label)
