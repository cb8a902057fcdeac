"""An agent that calls tools until it can answer, and asks a person before it moves money.

    python examples/agent.py ask A7        # waits for the approval
    python examples/agent.py approve A7    # or reject, in another terminal

Each reply of the model is stored, so after a kill the conversation goes on where it was. `StandIn`
plays the model, from a script; give a real one as the resource `model`.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path

from taskloom import Child, Client, If, Runtime, Step, SubTask, Task, Var, WaitFor


@dataclass
class Conversation:
    history: list[str]
    approved: bool = False


@dataclass
class Reply:
    text: str  # the tool's argument, or with no tool the answer
    tool: str | None = None


class StandIn:
    def reply(self, history: list[str]) -> Reply:
        order, result = history[0].split()[-1], history[-1].partition(": ")[2]
        script = [Reply(order, "look_up"), Reply(order, "refund"), Reply(result)]
        return script[len(history) - 1]


def think(history: list[str], model: StandIn) -> Reply:
    return model.reply(history)


def remember(history: list[str], reply: Reply, result: str) -> list[str]:
    return [*history, f"{reply.tool}({reply.text}): {result}"]


def has_answered(reply: Reply) -> bool:
    return reply.tool is None


def answer(reply: Reply) -> str:
    return reply.text


def ask_person(reply: Reply) -> None:
    print(f"to support: please approve or reject {reply.tool}({reply.text})", flush=True)


def is_risky(reply: Reply) -> bool:
    return reply.tool == "refund"


def find_order(order: str) -> str:
    return f"{order} cost 25, and arrived broken"


def pay_back(order: str, approved: bool) -> str:
    return f"25 is paid back for {order}" if approved else "a refund is not allowed"


tools = [Task("look_up", find_order), Task("refund", pay_back)]
use_tool = [
    If(is_risky, then=[ask_person, WaitFor("approved", takes=bool)]),
    Child(
        Var("reply.tool"),
        among=tools,
        inputs={"order": Var("reply.text"), "approved": Var("approved")},
        into="result",
    ),
    Step(remember, into="history"),
]
agent = Task(
    "agent",
    SubTask(
        Step(think, into="reply"),
        If(Var("reply.tool"), then=use_tool),
        until=has_answered,
        max_loops=20,
    ),
    answer,
    takes=Conversation,
)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Ask the agent, or decide on its refund.")
    parser.add_argument("action", choices=["ask", "approve", "reject"])
    parser.add_argument("order")
    arguments = parser.parse_args()
    log = Path("demo/agent/runs.db")
    if arguments.action == "ask":
        log.parent.mkdir(parents=True, exist_ok=True)
        with Runtime(log, [agent], resources={"model": StandIn()}) as rt:
            history = [f"I want my money back for {arguments.order}"]
            print(rt.start(agent, {"history": history}, key=arguments.order).result())
    else:
        client = Client(log)
        run = client.get(task="agent", key=arguments.order)
        client.signal(run.id, "approved", arguments.action == "approve")
