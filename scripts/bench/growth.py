"""Ten times the work should take no more than ten times the time and memory."""

import os
import shutil
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from common import measure, report, show, write
from running import picks

Cost = tuple[float, float]


def compare(work: str, size: int, cost: Callable[[int], Cost]) -> None:
    usual, tenfold = cost(size), cost(10 * size)
    report(f"{work}: {10 * size:,}", tenfold)
    show(f"  against {size:,}", f"{tenfold[0] / usual[0]:.1f} x the time, {tenfold[1] / usual[1]:.1f} x the memory")


def run(plan: str) -> Cost:
    return measure("run", "--plan", plan, "--yes", "--json", times=3)


def copy_of(megabytes: int) -> Cost:
    Path("large.txt").write_text(("x" * 99 + "\n") * 10_000 * megabytes)
    read = {"id": "a", "tool": "read_file", "args": {"path": "large.txt"}}
    save = {"id": "b", "tool": "write_file", "args": {"path": "copy.txt", "content": {"$from": "a"}}}
    return run(write("copy.json", {"steps": [read, save]}))


def appends(count: int) -> Cost:
    """The seconds of CPU, since the time goes mostly to waiting for the disk."""
    step = {"id": "a", "tool": "append_file", "for_each": list(range(count))}
    plan = write("appends.json", {"steps": [{**step, "args": {"path": "log.txt", "content": "x" * 1000}}]})
    costs = []
    for _ in range(3):
        Path("log.txt").unlink(missing_ok=True)
        before = os.times()
        _, megabytes = measure("run", "--plan", plan, "--yes", "--json", times=1)
        after = os.times()
        seconds = after.children_user + after.children_system - before.children_user - before.children_system
        costs.append((seconds, megabytes))
    return sorted(costs)[1]


def multiply_runs(count: int) -> None:
    """Copies the first run's rows, since making so many for real would take an hour."""
    with closing(sqlite3.connect(".planwright/planwright.db")) as store, store:
        store.execute("CREATE TEMP TABLE copies (n INTEGER PRIMARY KEY)")
        store.executemany("INSERT INTO copies VALUES (?)", ((n,) for n in range(1000, 1000 + count)))
        for table in ("runs", "plans", "states", "events", "outputs", "consents", "news"):
            owner = "key" if table == "runs" else "run"
            names = [row[1] for row in store.execute(f"PRAGMA table_info({table})")]
            changed = {"key": "NULL", "id": "id || n", owner: "n"}
            values = ", ".join(changed.get(name, name) for name in names)
            store.execute(f"INSERT INTO {table} SELECT {values} FROM {table}, copies WHERE {owner} = 1")


def growth() -> None:
    compare("steps in a chain", 1000, lambda count: run(picks(count, True)))
    compare("steps side by side", 1000, lambda count: run(picks(count, False)))
    compare("megabytes through two steps", 5, copy_of)
    compare("appends of 1 kB to one file, by CPU time", 1000, appends)
    shutil.rmtree(".planwright")
    start = ["run", "--plan", picks(1, False), "--yes"]
    for stored in (10, 100_000):
        if stored > 10:
            multiply_runs(stored)
        report(f"a one-step run, {stored:,} stored", measure(*start, times=11))
        report(f"runs, {stored:,} stored", measure("runs", times=11))
