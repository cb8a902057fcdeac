"""Reading a view one page at a time, at a cost that does not depend on how far in the page is."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple, TypeAlias, TypedDict

from taskloom.events.errors import BadValue
from taskloom.events.instants import to_count
from taskloom.projections.tables.lifecycles import Listing

Key: TypeAlias = tuple[int, ...]

# For one row of `lifecycles`, called l
CURSOR = "l.listed_at || '.' || l.seq"


def listed(listings: Iterable[Listing]) -> str:
    return f"listing IN ({sql_words(listings)})"


def sql_words(words: Iterable[str]) -> str:
    """For paths, and the members of our own enums; users' text is always a parameter."""
    return ", ".join(f"'{word}'" for word in words)


class Parameters(list[object]):
    """A query's. They are numbered, so one may stand in it several times."""

    def mark(self, value: object) -> str:
        """SQL for the value. Written out, each new one would have the query compiled again."""
        self.append(value)
        return f"?{len(self)}"


class Paging(TypedDict, total=False):
    limit: int | None
    after: str | None
    newest_first: bool


class Page(NamedTuple):
    limit: int | None = None
    after: str | None = None
    newest_first: bool = False

    def order(self, *columns: str) -> str:
        direction = " DESC" if self.newest_first else ""
        return "ORDER BY " + ", ".join(column + direction for column in columns)

    def clause(
        self,
        *columns: str,
        mark: Callable[[int], str],
        floor: Key = (),
        ceiling: Key = (),
        within: Key = (),
    ) -> str:
        """SQL to follow a WHERE clause, for rows whose cursors are `within` and then `columns`.

        SQLite seeks on only one bound at each end, so the cursor is merged with those given.
        """
        cursor = self.cursor(len(within) + len(columns))[len(within) :]
        ceiling = min(filter(None, (ceiling, cursor if self.newest_first else ())), default=())
        floor = max(floor, () if self.newest_first else cursor)
        bounds = (
            f"AND ({', '.join(columns)}) {side} ({', '.join(map(mark, bound))})"
            for side, bound in ((">", floor), ("<", ceiling))
            if bound
        )
        limit = -1 if self.size is None else self.size
        return f"{' '.join(bounds)} {self.order(*columns)} LIMIT {limit}"

    def numbers(self, total: int) -> range:
        """For rows that are numbered from zero, with no gaps."""
        numbers, cursor = range(total), self.cursor(1)
        if self.newest_first:
            return numbers[: max(0, cursor[0]) if cursor else None][::-1][: self.size]
        return numbers[max(0, cursor[0] + 1) if cursor else 0 :][: self.size]

    @property
    def size(self) -> int | None:
        return None if self.limit is None else to_count(self.limit, "limit", least=0)

    def cursor(self, width: int) -> Key:
        if self.after is None:
            return ()
        with suppress(ValueError, AttributeError):
            cursor = tuple(map(int, self.after.split(".")))
            if len(cursor) == width and all(abs(number) < 2**63 for number in cursor):
                return cursor
        raise BadValue(f"after is {self.after!r:.60}; give the cursor of a row")
