"""Why a value does not suit an annotation."""

from taskloom.events.values.form import Named, short_name
from taskloom.events.values.reading.shapes import Shape


class Mismatch(Exception):
    """`place` grows on the way out, from the part to the whole."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.place: list[object] = []

    def inside(self, key: object) -> "Mismatch":
        self.place.append(key)
        return self

    def __str__(self) -> str:
        place = "".join(map(_step, reversed(self.place)))
        return f"{self.args[0]} - at `${place:.200}`" if place else str(self.args[0])


def _step(key: object) -> str:
    return f".{key:.60}" if isinstance(key, str) and key.isidentifier() else f"[{key!r:.60}]"


def out_of_reach(stored: Named, shape: Shape) -> Mismatch:
    name = short_name(stored.name)
    if stored.name.startswith(":"):
        return Mismatch(
            f"it held a {name}, which cannot be stored; keep plain data in the record, and make "
            "the rest from that in a `cached_property`"
        )
    if reason := next(filter(None, (c.unresolved or c.unfollowed for c in shape.choices)), None):
        return Mismatch(f"a {name} cannot be rebuilt, since {reason}")
    if shape.takes_anything:
        return Mismatch(
            f"a {name} cannot be rebuilt, since no annotation names its class; annotate its place "
            f"as `{name} | Any`, or put its data there"
        )
    same_name = any(each.kind.__name__ == name for each in shape.choices)
    return Mismatch(f"Expected `{shape}`, got `{stored.name if same_name else name}`")
