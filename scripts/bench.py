#!/usr/bin/env python3
"""Times the release binary as a whole process. Needs GNU time, for memory. docs/performance.md has the results."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from itertools import islice, product
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BINARY = ROOT / "target/release/planwright"
FAKE_SERVER = ROOT / "crates/planwright/tests/support/fake_mcp.py"

VERBS = "get list search create update delete archive export share approve".split()
THINGS = """invoice customer order ticket meeting contract shipment product review employee budget campaign survey
    warehouse refund project document vehicle lesson recipe playlist booking payment lead report""".split()
AREAS = """sales support finance legal travel retail school clinic factory studio garden harbour museum airline hotel
    bakery library theatre stadium farm mine bank court post zoo gym spa bar cafe dock lab shop mill park port yard
    camp fair club hall""".split()

Json = dict[str, object]


def measure(*words: str, times: int = 7) -> tuple[float, float]:
    """The median seconds and the most megabytes."""
    seconds, megabytes = [], []
    for _ in range(times):
        start = time.perf_counter()
        done = subprocess.run(["time", "-f", "%M", "-o", "peak", BINARY, *words], capture_output=True)
        seconds.append(time.perf_counter() - start)
        if done.returncode:
            sys.exit(f"planwright {' '.join(words)} exited with {done.returncode}: {done.stderr[-500:]!r}")
        megabytes.append(int(Path("peak").read_text().split()[-1]) / 1024)
    return statistics.median(seconds), max(megabytes)


def report(work: str, result: tuple[float, float]) -> None:
    print(f"{work:62} {1000 * result[0]:8.1f} ms {result[1]:6.0f} MB", flush=True)


def write(name: str, value: object) -> str:
    Path(name).write_text(json.dumps(value))
    return name


def write_lines(name: str, rows: Sequence[Json]) -> str:
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return name


def picks(count: int, chained: bool) -> str:
    def step(at: int) -> Json:
        value = {"$from": f"s{at - 1}"} if chained and at else at
        return {"id": f"s{at}", "tool": "pick", "args": {"value": value, "path": ""}}

    return write("picks.json", {"steps": [step(at) for at in range(count)]})


def running() -> None:
    def pause(name: str, seconds: float, needs: list[str]) -> Json:
        return {"id": name, "tool": "m__peek", "args": {"seconds": seconds}, "needs": needs}

    chain = [pause(f"c{at}", 0.2, [f"c{at - 1}"] if at else []) for at in range(10)]
    plan = write("race.json", {"steps": [pause("slow", 2, []), *chain, pause("join", 0, ["slow", "c9"])]})
    tools = write("mcp.json", {"mcpServers": {"m": {"command": sys.executable, "args": [str(FAKE_SERVER)]}}})
    result = measure("run", "--plan", plan, "--tools", tools, "--yes", times=3)
    report(f"2 s beside ten of 0.2 s, over MCP ({result[0] / 2:.3f} x the critical path)", result)
    newest = json.loads(subprocess.check_output([BINARY, "runs", "--json"]))["runs"][0]["run"]
    report("1,000 picks in a chain", measure("run", "--plan", picks(1000, True), "--yes", "--json"))
    report("1,000 picks side by side", measure("run", "--plan", picks(1000, False), "--yes", "--json"))
    largest = json.loads(subprocess.check_output([BINARY, "runs", "--json"]))["runs"][0]["run"]
    report("check, 10,000 steps", measure("check", picks(10_000, True)))
    report("runs", measure("runs"))
    report("show, 12 steps", measure("show", newest))
    report("show, 1,000 steps", measure("show", largest))


def tool(area: str, thing: str, verb: str) -> Json:
    properties = {"name": {"type": "string", "description": f"The {thing}'s name"}, "limit": {"type": "integer"}}
    return {
        "name": f"{area}_{verb}_{thing}",
        "description": f"{verb.title()} a {thing} in the {area} system, by its name, and return what is on record.",
        "inputSchema": {"type": "object", "properties": properties, "required": ["name"]},
    }


def request(at: int) -> str:
    area, first, second = AREAS[at % 2], THINGS[at % 25], THINGS[at // 25 % 25]
    return f"{VERBS[at // 625 % 10]} the {area} {first} called Alpha, then export the {second} for the {AREAS[at % 37]}"


def planning() -> None:
    for size in (500, 10_000):
        tools = write("tools.json", [tool(*parts) for parts in islice(product(AREAS, THINGS, VERBS), size)])
        report(f"plan, {size} tools, first indexing", measure("plan", request(0), "--tools", tools, times=1))
        report(f"plan, {size} tools, warm caches", measure("plan", request(1), "--tools", tools))
        report(f"a request in a warm process, {size} tools (median)", warm_request(tools))
    tools = write("tools.json", [tool(*parts) for parts in islice(product(AREAS, THINGS, VERBS), 500)])
    past: list[Json] = [
        {"request": request(at), "steps": [{"tool": f"{AREAS[at % 2]}_{VERBS[at // 625 % 10]}_{THINGS[at % 25]}"}]}
        for at in range(10_000)
    ]
    report("learn, 10,000 plans", measure("learn", write_lines("past.jsonl", past), "--tools", tools, times=1))
    report("plan, 500 tools, 10,000 plans remembered", measure("plan", request(1), "--tools", tools))
    report("a request in a warm process, the same (median)", warm_request(tools))


def warm_request(tools: str) -> tuple[float, float]:
    """The median time between two lines of one batch."""
    batch = write_lines("requests.jsonl", [{"request": request(7 * at)} for at in range(60)])
    words = ["time", "-f", "%M", "-o", "peak", str(BINARY), "plan", "--batch", batch, "--tools", tools]
    with subprocess.Popen(words, stdout=subprocess.PIPE) as process:
        arrivals = [time.perf_counter() for _ in process.stdout or []]
    gaps = [later - earlier for earlier, later in zip(arrivals, arrivals[1:])]
    return statistics.median(gaps), int(Path("peak").read_text()) / 1024


def main() -> None:
    parts = {"running": running, "planning": planning}
    # Under target/, so that commits are synced to a real disk.
    with tempfile.TemporaryDirectory(dir=ROOT / "target") as scratch:
        os.chdir(scratch)
        os.environ.update(XDG_CONFIG_HOME=f"{scratch}/config", XDG_CACHE_HOME=f"{scratch}/cache")
        os.environ.pop("PLANWRIGHT_STATE", None)
        measure("doctor", times=1)
        for name in sys.argv[1:] or parts:
            parts[name]()


if __name__ == "__main__":
    main()
