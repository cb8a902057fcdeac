"""Parallel: branches side by side. In a race, or under `stop_on_failure`, it may abort the rest."""

from collections.abc import Iterator
from typing import Any

from taskloom.actors.messages import Signal
from taskloom.actors.walk.handler import Frame, switches
from taskloom.actors.walk.nodes.wide import WideHandler
from taskloom.events import plan_queries, plans, values
from taskloom.events.effects import Effect
from taskloom.events.types import Error, first_error
from taskloom.events.values import NULL, Value


class ParallelHandler(WideHandler[plans.Parallel], handles=[plans.Parallel]):
    _failures = 0
    _error: Error | None = None  # the failure that decided it

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.is_race = self.node.first is not None
        self._winners: set[Frame] = set()

    @property
    def is_atomic(self) -> bool:
        return self.is_race or super().is_atomic

    @property
    def _is_won(self) -> bool:
        return len(self._winners) == self.node.first

    def branch_ended(self, branch: Frame) -> None:
        super().branch_ended(branch)
        first = self.node.first
        if self.decided or self.halted:
            return
        if branch.error:
            self._failures += 1
            out_of_reach = first and len(self.branches) - self._failures < first
            # A race that went on without a stale branch would hide that it has done work.
            if out_of_reach or self.node.stop_on_failure or (first and branch.error.is_stale):
                self.decided, self._error = "stop_on_failure", branch.error
        elif first:
            self._winners.add(branch)
            self.decided = "race" if self._is_won else None

    def may_end(self) -> bool:
        all_ended = super().may_end()
        if self.decided and not (all_ended or self.halted):
            self.halt(self.decided)
        return all_ended

    def conclude(self) -> None:
        if not self._is_won:
            self.end(error=first_error([self._error, *(branch.error for branch in self.branches)]))
            return
        self.end()
        for _, signal in sorted(self._returned().items(), reverse=True):
            self.walk.give_back(signal)

    def revoked(self) -> Iterator[int]:
        return iter(self._returned())

    def effects(self) -> Iterator[Effect]:
        """A signal passes on only from a branch that has not lost, to a race that yet may."""
        losers, may_lose = set(self._losers()), self.walk.is_in_race or self.frame.is_in_race
        for branch in self.branches:
            keeps_signals = may_lose and branch not in losers
            yield from (each for each in branch.effects if keeps_signals or not each.signal)

    @classmethod
    def sources(cls, node: plans.Parallel) -> dict[str, plans.Source]:
        return {"first": plans.Source(value=values.encode(node.first))}

    @classmethod
    def describe(cls, node: plans.Parallel) -> list[str]:
        own = switches(first=node.first, stop_on_failure=node.stop_on_failure)
        return own + super().describe(node)

    def join(self) -> Value:
        losers = set(self._losers())
        return values.join(NULL if each in losers else each.value or NULL for each in self.branches)

    def writes(self) -> dict[str, Value]:
        """All that a loser could have set is None, unless a winner has set it. Its errors stay."""
        losers = self._losers()
        lost = {name for loser in losers for name in plan_queries.written_by(loser.nodes)}
        return self.merged(
            [
                *(loser.variables.own for loser in losers),
                dict.fromkeys(sorted(lost), NULL),
                *(each.variables.own for each in self._winners_or_all()),
            ]
        )

    def _returned(self) -> dict[int, Signal]:
        """What a branch that has failed had taken is spent."""
        return {
            effect.seq: Signal(effect.name, effect.signal.value, None, effect.signal.match, True)
            for loser in self._losers()
            for effect in loser.effects
            if effect.signal and not loser.error
        }

    def _winners_or_all(self) -> list[Frame]:
        return [each for each in self.branches if each in self._winners or not self._is_won]

    def _losers(self) -> list[Frame]:
        return [each for each in self.branches if each not in self._winners] if self._is_won else []
