"""An expense claim that waits three days for a manager, and then goes to a director.

    python examples/approval.py submit taxi-17      # waits for the decision
    python examples/approval.py approve taxi-17     # or reject, in another terminal

The first command may be killed and run again at any time. The three days do not start over, and a
decision that is sent meanwhile is kept.
"""

import argparse
from datetime import timedelta
from pathlib import Path

from taskloom import Client, If, Runtime, Step, Task, Var, WaitFor


def ask(claim: str, approver: str) -> None:
    print(f"to the {approver}: please approve or reject {claim}", flush=True)


def pay(claim: str) -> str:
    return f"{claim} is paid"


def decline(claim: str) -> str:
    return f"{claim} is declined"


approval = Task(
    "approval",
    Step(ask, inputs={"approver": "manager"}),
    WaitFor("approved", timeout=timedelta(days=3), on_failure="ignore"),
    If(
        Var("errors.approved"),  # set if the wait timed out
        then=[Step(ask, inputs={"approver": "director"}, name="escalate"), WaitFor("approved")],
    ),
    If(Var("approved"), then=[pay], otherwise=[decline]),
)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Submit an expense claim, or decide on one.")
    parser.add_argument("action", choices=["submit", "approve", "reject"])
    parser.add_argument("claim")
    arguments = parser.parse_args()
    log = Path("demo/approval/runs.db")
    if arguments.action == "submit":
        log.parent.mkdir(parents=True, exist_ok=True)
        with Runtime(log, [approval]) as rt:
            print(rt.start(approval, {"claim": arguments.claim}, key=arguments.claim).result())
    else:
        client = Client(log)
        run = client.get(task="approval", key=arguments.claim)
        client.signal(run.id, "approved", arguments.action == "approve")
