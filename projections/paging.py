"""Reading a view one page at a time, at a cost that does not depend on how far in the page is."""

from collections.abc import Iterable
from typing import NamedTuple

from taskloom.events.errors import BadValue
from taskloom.events.instants import to_count
from taskloom.projections.lifecycles import Listing

# For one row of `lifecycles`, called l
CURSOR = "l.listed_at || '.' || l.seq"


def listed(listings: Iterable[Listing]) -> str:
    return f"listing IN ({sql_words(listings)})"


def sql_words(words: Iterable[str]) -> str:
    """For the members of our own enums; users' text is always a parameter."""
    return ", ".join(f"'{word}'" for word in words)


class Page(NamedTuple):
    limit: int | None
    after: str | None
    newest_first: bool

    def order(self, *columns: str) -> str:
        direction = " DESC" if self.newest_first else ""
        return "ORDER BY " + ", ".join(column + direction for column in columns)

    def clause(self, *columns: str) -> str:
        """SQL to follow a WHERE clause, for rows whose cursors are made of these columns."""
        limit = -1 if self.limit is None else to_count(self.limit, "limit", least=0)
        return f"{self._beyond(columns)} {self.order(*columns)} LIMIT {limit}"

    def _beyond(self, columns: tuple[str, ...]) -> str:
        if self.after is None:
            return ""
        try:
            numbers = [
                str(int(part)) for part, _ in zip(self.after.split("."), columns, strict=True)
            ]
        except (ValueError, AttributeError):
            raise BadValue(f"after is {self.after!r:.60}; give the cursor of a row") from None
        side = "<" if self.newest_first else ">"
        return f"AND ({', '.join(columns)}) {side} ({', '.join(numbers)})"
