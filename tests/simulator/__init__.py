"""A deterministic simulator: the real engine, actors and SQLite log under a seeded storm.

    python -m tests.simulator --seeds 20000            # many seeds, on every core
    python -m tests.simulator --first 17 --seeds 1 --trace    # one seed, event by event

A seed decides the tasks (`tasks`, `flow_tasks`, `deployment`), what their steps return (`script`),
and the commands (`caller`, `upkeep`), completions, clock jumps and faults (`simulation`), which
`hosting` gives to the engine. Each committed event is read back from the file into a `history`,
where `rules`, `limits`, `starts` and `restarts` judge it. A `ledger` follows who holds and waits
for each `Limit`, for `sharing` and `cycles` to judge. `undoing`, `cleaning` and `flow` judge
clean-up, races, timeouts and graphs, by how each of the `lists` of nodes has fared. `rounds` holds
pollers to their requests and to the ticks of `schedules`, and `pruning` judges each slice of a
prune, with the subscribers and labels. `inspection` judges the state between turns. `reference` and
`restart_reference` say how each undisturbed run should have ended, and `comparison` holds it to
that.
"""
