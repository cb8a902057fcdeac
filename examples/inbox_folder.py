"""Watches a folder, and turns each CSV file that arrives into JSON.

    python examples/inbox_folder.py
    printf 'sku,count\\nA7,3\\n' > demo/inbox_folder/inbox/$(date +%s).csv    # in another terminal

Senders name their files so that they sort in order of arrival. The high-water mark is the last
name dealt with. It survives Ctrl-C and crashes, and stays where it is while any new file fails.
"""

import csv
import json
from pathlib import Path

from taskloom import Child, Polling, RunTasks, Runtime, Task, Var


def new_files(inbox: Path, mark: str) -> list[str]:
    return sorted(file.name for file in inbox.glob("*.csv") if file.name > mark)


def convert(name: str, inbox: Path, outbox: Path) -> None:
    with (inbox / name).open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    (outbox / name).with_suffix(".json").write_text(json.dumps(rows))
    print(f"converted {name}", flush=True)


def raise_mark(new_files: list[str], mark: str) -> str:
    return max(new_files, default=mark)


collect = Task("collect", new_files, RunTasks(convert, items=Var("new_files")), raise_mark)
watch = Task(
    "watch",
    Polling(
        Child(
            collect,
            inputs={"inbox": Var("inbox"), "outbox": Var("outbox"), "mark": Var("mark")},
            into="mark",
        ),
        every=2,
    ),
)

if __name__ == "__main__":
    folder = Path("demo/inbox_folder")
    inbox, outbox = folder / "inbox", folder / "outbox"
    inbox.mkdir(parents=True, exist_ok=True)
    outbox.mkdir(exist_ok=True)
    with Runtime(folder / "runs.db", [watch]) as rt:
        # With the same inputs, this finds the poller of the last launch, and its mark.
        rt.start(watch, {"inbox": inbox, "outbox": outbox, "mark": ""})
        print(f"watching {inbox}; Ctrl-C ends it", flush=True)
        rt.serve()
