"""The same work on LangGraph, with its SQLite checkpointer and synced commits. Prints the seconds of the run alone."""

import operator
import sys
import time
from collections.abc import Callable
from typing import Annotated, Any, TypedDict

from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, StateGraph


class State(TypedDict):
    done: Annotated[int, operator.add]


def step(seconds: float) -> Callable[[State], State]:
    def work(_state: State) -> State:
        if seconds:
            time.sleep(seconds)
        return {"done": 1}

    return work


shape, count = sys.argv[1], int(sys.argv[2])
graph: Any = StateGraph(State)
for at in range(count):
    graph.add_node(f"s{at}", step(0.2 if shape == "race" else 0))
    graph.add_edge(f"s{at - 1}" if at and shape != "wide" else START, f"s{at}")
if shape == "race":
    graph.add_node("slow", step(2)).add_node("join", step(0))
    graph.add_edge(START, "slow").add_edge(["slow", f"s{count - 1}"], "join")
with SqliteSaver.from_conn_string("peer.db") as saver:
    compiled = graph.compile(checkpointer=saver)
    start = time.perf_counter()
    config = {"configurable": {"thread_id": str(time.time_ns())}, "recursion_limit": count + 10}
    assert compiled.invoke({"done": 0}, config, durability="sync")["done"] >= count
    print(time.perf_counter() - start)
