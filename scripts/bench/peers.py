"""Planwright beside its peers, in turns within one run."""

import json
import os
import shutil
import sqlite3
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import numpy
import onnxruntime
from common import BINARY, Json, measure, measure_any, show, write
from planning import catalog
from running import picks
from tokenizers import BertWordPieceTokenizer

PEER = [sys.executable, str(Path(__file__).with_name("langgraph_peer.py"))]
ROUNDS = 5


def ratio(work: str, above: Callable[[], float], below: Callable[[], float], unit: str = "s") -> None:
    pairs = [(above(), below()) for _ in range(ROUNDS)]
    ratios = sorted(first / second for first, second in pairs)
    first, second = (statistics.median(side) for side in zip(*pairs, strict=True))
    spread = f"{statistics.median(ratios):.2f} x ({ratios[0]:.2f} to {ratios[-1]:.2f})"
    show(work, f"{spread}: {first:.3f} {unit} over {second:.3f} {unit}")


def ours(plan: str, *flags: str) -> tuple[float, float]:
    return measure("run", "--plan", plan, "--yes", "--json", *flags, times=1)


def memory_from_disk() -> float:
    """Linux caches a file that was just written in large blocks, and counts a whole block once any of it is used."""
    with BINARY.open("rb") as binary:
        os.fsync(binary.fileno())
        os.posix_fadvise(binary.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    return ours(picks(1, False))[1]


def theirs(shape: str, count: int) -> float:
    return float(subprocess.check_output([*PEER, shape, str(count)]))


def synced_commits() -> float:
    with closing(sqlite3.connect("floor.db", isolation_level=None)) as store:
        store.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE IF NOT EXISTS t (n)")
        start = time.perf_counter()
        for number in range(1000):
            store.execute("INSERT INTO t VALUES (?)", (number,))
        return time.perf_counter() - start


def race() -> str:
    def pause(name: str, seconds: float, needs: list[str]) -> Json:
        return {"id": name, "tool": "shell_command", "args": {"argv": ["sleep", str(seconds)]}, "needs": needs}

    chain = [pause(f"c{at}", 0.2, [f"c{at - 1}"] if at else []) for at in range(10)]
    return write("race.json", {"steps": [pause("slow", 2, []), *chain, pause("join", 0, ["slow", "c9"])]})


def embedding() -> None:
    cache = Path(os.environ["XDG_CACHE_HOME"]) / "planwright"
    tools = json.loads(Path(catalog(500)).read_text())
    texts = [f"{tool['name'].replace('_', ' ')}. {tool['description']}" for tool in tools]
    file = write("tools.json", [{"name": tool["name"], "description": tool["description"]} for tool in tools])

    def on_onnx_runtime() -> float:
        start = time.perf_counter()
        session = onnxruntime.InferenceSession(next(cache.rglob("*.onnx")))
        tokenizer = BertWordPieceTokenizer(str(next(cache.rglob("vocab.txt"))))
        for text in texts:
            ids = numpy.array([tokenizer.encode(text).ids])
            session.run(None, {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0})
        return time.perf_counter() - start

    def indexing() -> float:
        for entry in cache.iterdir():
            if entry.name != "models":
                shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
        return measure("tools", "refund an order", "--tools", file, times=1)[0]

    ratio("embedding 500 tools: ours over ONNX Runtime", indexing, on_onnx_runtime)


def peers() -> None:
    """Ours is always the whole process. LangGraph's is its run alone, except for the one-step plan."""
    ratio("1,000 in a chain: LangGraph over ours", lambda: theirs("chain", 1000), lambda: ours(picks(1000, True))[0])
    ratio("1,000 in a chain: ours over 1,000 synced commits", lambda: ours(picks(1000, True))[0], synced_commits)
    ratio("1,000 side by side: LangGraph over ours", lambda: theirs("wide", 1000), lambda: ours(picks(1000, False))[0])
    ratio("a slow step beside a chain: ours over the critical path", lambda: ours(race())[0], lambda: 2)
    ratio("a slow step beside a chain: LangGraph over the critical path", lambda: theirs("race", 10), lambda: 2)
    one = [*PEER, "chain", "1"]
    ratio("one step, time: LangGraph over ours", lambda: measure_any(one, 1)[0], lambda: ours(picks(1, False))[0])
    for work, memory in (("as built", lambda: ours(picks(1, False))[1]), ("read from disk", memory_from_disk)):
        ratio(f"one step, memory {work}: LangGraph over ours", lambda: measure_any(one, 1)[1], memory, "MB")
    embedding()
