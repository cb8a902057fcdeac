"""Why a value does not suit an annotation."""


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
