"""The queries. Each list reads the SQL view of the same name, and a tree is made of those."""

import sqlite3
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any, TypeAlias, TypeVar, Unpack

import msgspec
from msgspec.structs import replace

from taskloom.events import values
from taskloom.events.errors import BadValue, DamagedEvent, NotFound
from taskloom.events.ids import iteration_id
from taskloom.events.instants import to_count
from taskloom.events.storage.parts import LOST
from taskloom.events.types import MAX_KEY, Kind, Status, check_name
from taskloom.projections.tables.lifecycles import Listing
from taskloom.projections.views import (
    execution_history,
    execution_summary,
    finding,
    polling_history,
)
from taskloom.projections.views.execution_history import HistoryRow
from taskloom.projections.views.execution_summary import SummaryRow
from taskloom.projections.views.items import (
    FailureGroup,
    ItemRow,
    as_glob,
    failure_groups,
    items_among,
    items_with,
)
from taskloom.projections.views.limits import USERS, LimitRow, LimitUser
from taskloom.projections.views.lists import Filters, HistoryFilters, page_of, to_statuses
from taskloom.projections.views.logs import LogRow, read_logs
from taskloom.projections.views.paging import Page, Paging, Parameters, sql_words
from taskloom.projections.views.polling_history import PollingRow
from taskloom.projections.views.steps import AttemptRow, StepRow
from taskloom.projections.views.totals import TotalsRow
from taskloom.projections.views.tree import PARTS_SHOWN, Branch, PassRow, nest, waited_for
from taskloom.projections.views.wide_groups import BRANCHES_SHOWN, choose

Row = TypeVar("Row", bound=msgspec.Struct)
Connect: TypeAlias = Callable[[], AbstractContextManager[sqlite3.Connection]]


class Views:
    """Any thread may call it.

    Rows come oldest first, or with `newest_first` the other way round. For the next page, give
    the `cursor` of the last row as `after`. `status` is one status or several.
    """

    def __init__(self, connect: Connect, runtime_is_up: Callable[[], bool]) -> None:
        self._connect = connect
        self._runtime_is_up = runtime_is_up

    def execution_history(self, **filters: Unpack[HistoryFilters]) -> list[HistoryRow]:
        """Task runs and polling rounds.

        A task, key, label or parent finds runs in rounds too, and so does BLOCKED by itself.
        """
        filters["status"] = statuses = to_statuses(filters.get("status"))
        is_search = any(filters.get(name) for name in ("task", "key", "labels", "parent"))
        is_search |= statuses == [Status.BLOCKED]
        listings = (*execution_history.LISTINGS, *[Listing.INNER] * is_search)
        query = page_of(execution_history.ENTRIES, listings, execution_history.PACKED, **filters)
        return self._entries(*query)

    def execution_summary(self, **filters: Unpack[Filters]) -> list[SummaryRow]:
        """Tasks started from outside, and polling loops, with counts of children and items."""
        query = page_of("execution_summary", execution_summary.LISTINGS, **filters)
        return self._rows(SummaryRow, *query)

    def polling_history(self, **filters: Unpack[Filters]) -> list[PollingRow]:
        """Polling loops."""
        query = page_of("polling_history", polling_history.LISTINGS, **filters)
        return self._rows(PollingRow, *query)

    def poller(self, run_id: str) -> PollingRow | None:
        """The row of that run's polling loop, once it has one."""
        sql = """SELECT p.* FROM lifecycles l CROSS JOIN polling_history p USING (id)
            WHERE l.run_id = ? AND l.run_id != l.id AND l.kind = 'polling_loop'"""
        return next(iter(self._rows(PollingRow, sql, [check_name(run_id, "run_id")])), None)

    def steps(self, id: str, **paging: Unpack[Paging]) -> list[StepRow]:
        """The nodes reached or skipped in a run, loop, round or item."""
        return self._inside(StepRow, "steps", id, Page(**paging))

    def attempts(self, id: str, **paging: Unpack[Paging]) -> list[AttemptRow]:
        """The attempts in a run, loop or item that were retried or interrupted."""
        return self._inside(AttemptRow, "attempts", id, Page(**paging))

    def logs(self, id: str, *, step: str | None = None, **paging: Unpack[Paging]) -> list[LogRow]:
        """What the steps of a run, loop, batch, pass, round or item have logged, at any depth."""
        step = None if step is None else check_name(step, "step")
        with self._connect() as connection:
            rows = read_logs(connection, check_name(id, "the id"), step, Page(**paging))
        if not rows:
            (self.part if "." in id else self.entry)(id)  # raises for an unknown id
        return rows

    def logged(self, owner_id: str, part: int = 0) -> set[str]:
        """The paths of the steps that have logs, in a run or in one pass, round or item."""
        sql = "SELECT DISTINCT path FROM log_chunks WHERE actor = ? AND part = ?"
        terms = check_name(owner_id, "owner_id"), to_count(part, "part", least=0)
        return {row["path"] for row in self._fetch(sql, terms)}

    def items(
        self,
        batch_id: str,
        *,
        status: str | None = None,
        only_failed: bool = False,
        error: str | None = None,
        **paging: Unpack[Paging],
    ) -> list[ItemRow]:
        """The items of a batch. `error` finds those that failed with it; * stands for any text."""
        page, batch = Page(**paging), self._batch(batch_id)
        if only_failed or error is not None:
            if status not in (None, Status.FAILED):
                raise BadValue(f"status is {status!r:.60}, but only failed items are asked for")
            status = Status.FAILED
        query, parameters = items_among(page.numbers(batch.total)), Parameters([batch_id])
        if status is not None:
            parameters.mark("*" if error is None else as_glob(check_name(error, "error", MAX_KEY)))
            query = items_with(to_statuses([status])[0], page, batch.total, parameters)
        rows = self._fetch(f"""{query} {page.order('"index"')}""", parameters)
        for row in rows:
            if LOST in (row["item"], row["value"]):
                raise DamagedEvent(f"item {row['id']} has lost a part; run `taskloom verify`")
            row.update({name: values.decode(row[name].encode()) for name in ("item", "value")})
            row["kept"] = bool(row["kept"])
        return msgspec.convert(rows, list[ItemRow])

    def failures(self, batch_id: str) -> list[FailureGroup]:
        """A batch's first 2,000 failures, grouped by error, the largest group first."""
        self._batch(batch_id)
        with self._connect() as connection:
            return failure_groups(connection, batch_id)

    def totals(self) -> list[TotalsRow]:
        """Each task that has been registered, with counts of all its runs."""
        return self._rows(TotalsRow, "SELECT * FROM totals ORDER BY task", [])

    def limits(self) -> list[LimitRow]:
        """Each limit that has been registered, with how many hold it and wait for it."""
        rows = self._fetch("SELECT * FROM limits ORDER BY name", [])
        for row in rows:
            row["rate"] = row["rate_starts"] and (row["rate_starts"], row["rate_seconds"])
        return msgspec.convert(rows, list[LimitRow], strict=False)

    def limit_users(self, name: str, limit: int = 50) -> list[LimitUser]:
        """Up to `limit` of those that hold it, and as many of those that wait for it."""
        terms = check_name(name, "the limit's name"), to_count(limit, "limit", least=0)
        return self._rows(LimitUser, USERS, terms)

    def search(self, text: str, limit: int = 50) -> list[HistoryRow]:
        """The entries with that id, key or label; or else with a key or id that it is part of.

        A label is given as name=value, or by its value alone.
        """
        text, limit = check_name(text, "the text", MAX_KEY), to_count(limit, "limit", least=0)
        with self._connect() as connection:
            ids = finding.search(connection, text, limit)
        return self._entries(execution_history.AMONG, [msgspec.json.encode(ids).decode()])

    def tasks_like(self, text: str) -> list[str]:
        """The task of that name; or else in any case; or else all that have it in their names."""
        with self._connect() as connection:
            return finding.tasks_like(connection, check_name(text, "task"))

    def parents(self, run_id: str, limit: int = 50) -> list[str]:
        """The ids of the runs, passes, rounds and items that have a node for that run."""
        self.entry(run_id)
        with self._connect() as connection:
            return list(finding.users_of(connection, run_id, to_count(limit, "limit", least=0)))

    def entry(self, id: str) -> HistoryRow:
        """The row of any run, round, loop or batch, whether or not execution history lists it."""
        if row := self.find(id):
            return row
        raise NotFound(f"there is no run, round, loop or batch {id!r}")

    def find(self, id: str) -> HistoryRow | None:
        """The same, or None where `entry` raises."""
        return next(iter(self._entries(execution_history.ONE, [check_name(id, "the id")])), None)

    def awaited(self, id: str) -> list[HistoryRow]:
        """The entries of a run, and then of each child run, loop and batch that it waits on."""
        id = check_name(id, "the id")
        rows = self._entries(execution_history.AWAITED, [id]) or [self.entry(id)]
        return sorted(rows, key=lambda row: row.id != id)

    def part(self, id: str) -> ItemRow | PassRow | HistoryRow:
        """One item, pass or round."""
        owner_id, _, number = check_name(id, "the id").partition(".")
        owner = self.entry(owner_id)
        if number.isdecimal() and (row := self._part(owner, int(number))):
            return row
        raise NotFound(f"there is no round, pass or item {id!r}")

    def tree(self, id: str, limit: int = PARTS_SHOWN) -> Branch:
        """Anything that has an id, with what is inside it: `limit` parts of each loop and batch."""
        if "." in check_name(id, "the id"):
            row = self.part(id)
            return Branch(row, children=self.nodes(row.id, limit))
        entry = self.entry(id)
        return self._fill(Branch(entry), entry, to_count(limit, "limit", least=0), set())

    def nodes(
        self, id: str, limit: int = PARTS_SHOWN, attempts: int | None = None, first_branch: int = 0
    ) -> list[Branch]:
        """The `children` in the tree of a run, pass, round or item, with its latest `attempts`.

        With a `limit` of zero, it does not look into loops, batches and child runs. Of a group
        with very many branches, it shows those from `first_branch` on.
        """
        first_branch = to_count(first_branch, "first_branch", least=0)
        return self._nodes(id, to_count(limit, "limit", least=0), set(), attempts, first_branch)

    def complete(self, fragment: str) -> str:
        """The one id that has `fragment` in it. The number of a round or item may follow."""
        part, dot, number = check_name(fragment, "the id").partition(".")
        with self._connect() as connection:
            ids = finding.ids_with(connection, part, 4)
        if not ids:
            raise NotFound(f"there is no run, round, loop or batch with {fragment!r} in its id")
        if len(ids) > 1:
            some = ", ".join(ids)
            raise NotFound(f"{fragment!r} is part of several ids, such as {some}; give more of it")
        return f"{ids[0]}{dot}{number}"

    def _batch(self, id: str) -> HistoryRow:
        if (batch := self.entry(id)).kind != Kind.RUN_TASKS:
            raise NotFound(f"{id!r} is not a batch; the steps of a run give its batches' ids")
        return batch

    def _part(self, owner: HistoryRow, number: int) -> ItemRow | PassRow | HistoryRow | None:
        id = iteration_id(owner.id, number)
        if owner.kind == Kind.RUN_TASKS and number < owner.total:
            return self.items(owner.id, after=str(number - 1), limit=1)[0]
        if owner.kind == Kind.SUBTASK_LOOP and 1 <= number <= owner.total:
            return PassRow(id, number)
        return self.find(id)

    def _nodes(
        self, id: str, limit: int, seen: set[str], attempts: int | None, first_branch: int = 0
    ) -> list[Branch]:
        """A child that several nodes share is opened only under the first."""
        by_path = {}
        window = range(first_branch, first_branch + max(limit, BRANCHES_SHOWN))
        steps, omitted = self._steps_shown(id, window)
        for step in steps:
            actor = self.find(step.actor_id) if step.actor_id else None
            branch = by_path[step.path] = Branch(step, actor, omitted=omitted.get(step.path, 0))
            if limit and actor and actor.id not in seen and waited_for(step, actor):
                seen.add(actor.id)
                self._fill(branch, actor, limit, seen)
        return nest(by_path, self.attempts(id, limit=attempts, newest_first=True)[::-1])

    def _steps_shown(self, id: str, window: range) -> tuple[list[StepRow], dict[str, int]]:
        """With how many branches each group has besides. Only those shown are read in full."""
        steps = self.steps(id, limit=BRANCHES_SHOWN + 1)
        if len(steps) <= BRANCHES_SHOWN:
            return steps, {}
        owner, among = (
            steps[0].owner_id,
            f"FROM steps WHERE owner_id = ? AND part = {steps[0].part}",
        )
        with self._connect() as connection:
            nodes = connection.execute(f"SELECT path, kind, status {among}", [owner]).fetchall()
        paths, omitted = choose(nodes, window)
        sql = f"SELECT * {among} AND path IN ({sql_words(paths)}) ORDER BY seq"
        return self._rows(StepRow, sql, [owner]), omitted

    def _fill(self, branch: Branch, actor: HistoryRow, limit: int, seen: set[str]) -> Branch:
        """A loop gives its last parts. A batch gives all its items, or else its first failures."""
        if actor.kind == "run":
            branch.children = self._nodes(actor.id, limit, seen, None)
            return branch
        rows: Iterable[ItemRow | PassRow | HistoryRow | None]
        if actor.kind == Kind.RUN_TASKS:
            rows = self.items(actor.id, only_failed=actor.total > limit, limit=limit)
        else:
            rows = (
                self._part(actor, n + 1) for n in range(max(actor.total - limit, 0), actor.total)
            )
        for row in filter(None, rows):
            is_plain = isinstance(row, ItemRow) and row.status is Status.SUCCEEDED
            branch.children.append(
                Branch(row, children=[] if is_plain else self._nodes(row.id, limit, seen, None))
            )
        branch.omitted = actor.total - len(branch.children)
        return branch

    def _inside(self, row_type: type[Row], view: str, id: str, page: Page) -> list[Row]:
        owner, dot, part = check_name(id, "the id").partition(".")
        if dot and not part.isdecimal():
            raise NotFound(f"there is no round, pass or item {id!r}")
        parameters = Parameters([owner])
        if dot:
            tail = f"AND part = {parameters.mark(str(int(part)))} "  # as text, it cannot overflow
            tail += page.clause("seq", within=(int(part),), mark=parameters.mark)
        else:
            tail = page.clause("part", "seq", mark=parameters.mark)
        rows = self._rows(row_type, f"SELECT * FROM {view} WHERE owner_id = ?1 {tail}", parameters)
        if not rows:
            self.entry(owner)  # raises for an unknown id
        return rows

    def _entries(self, sql: str, parameters: Sequence[object]) -> list[HistoryRow]:
        with self._connect() as connection:
            rows = execution_history.read(connection, sql, parameters)
        return self._as_last_seen(rows)

    def _rows(self, row_type: type[Row], sql: str, parameters: Sequence[object]) -> list[Row]:
        rows = self._fetch(sql, parameters)
        return self._as_last_seen([msgspec.convert(row, row_type, strict=False) for row in rows])

    def _as_last_seen(self, rows: list[Row]) -> list[Row]:
        """With no runtime up, that is what everything waits on."""
        waits = [getattr(row, "waiting_on", None) for row in rows]
        if not any(waits) or self._runtime_is_up():
            return rows
        return [
            replace(row, waiting_on=f"no runtime (last seen: {words})") if words else row
            for row, words in zip(rows, waits, strict=True)
        ]

    def _fetch(self, sql: str, parameters: Sequence[object]) -> list[dict[str, Any]]:
        with self._connect() as connection:
            cursor = connection.execute(sql, parameters)
            names = [column[0] for column in cursor.description]
            return [dict(zip(names, row, strict=True)) for row in cursor]
