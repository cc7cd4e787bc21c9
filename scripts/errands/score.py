#!/usr/bin/env python3
"""Scores errands by what their runs change. suites/errands/README.md has the format and the metrics.

Whatever follows `--` goes to `planwright run`.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from world import Json, World

OUTCOMES = ("wrong", "stopped", "done")
MOST_APPROVALS = 8
PASSED_ON = ("PATH", "OLLAMA_HOST")


def lines(file: Path) -> list[Json]:
    return [json.loads(line) for line in file.read_text().splitlines() if line.strip()]


def attempt(options: argparse.Namespace, world: World, asked: Json, lessons: list[Json]) -> Json:
    """Runs a request or a plan in an empty folder. It approves whatever is asked, and answers no question."""
    server = world.serve()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        # Lists of tools are cached by address, and ports are used again.
        url = f"http://127.0.0.1:{server.server_port}/{world.name}/{world.schemas}"
        (folder / "mcp.json").write_text(json.dumps({"mcpServers": {world.name: {"url": url}}}))
        cache = os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache"))
        passed = {name: value for name, value in os.environ.items() if name in PASSED_ON or name.startswith("HF_")}
        env = passed | {"HOME": scratch, "XDG_CACHE_HOME": cache, "PLANWRIGHT_NOW": world.module.NOW, "TZ": "UTC"}
        env["PLANWRIGHT_STATE"] = str(options.state.resolve() if options.state else folder / ".planwright")

        def planwright(*words: str) -> Json:
            done = subprocess.run(
                [options.bin.resolve(), *words],
                cwd=folder,
                env=env,
                input="",
                check=False,
                capture_output=True,
                text=True,
            )
            try:
                return dict(json.loads(done.stdout))
            except ValueError:
                return {"error": done.stderr[-400:]}

        tools = ["--tools", "mcp.json", "--tools", "builtin", *(["--offline"] if options.offline else [])]
        if lessons:
            (folder / "lessons.jsonl").write_text("".join(json.dumps(plan_of(each)) + "\n" for each in lessons))
            planwright("learn", "lessons.jsonl", *tools)
        if "steps" in asked:
            (folder / "plan.json").write_text(json.dumps(plan_of(asked)))
        words = ["--plan", "plan.json"] if "steps" in asked else [asked["request"]]
        run = planwright("run", "--json", *tools, *options.flags, *words)
        for _ in range(MOST_APPROVALS):
            if not run.get("approvals"):
                break
            run = planwright("approve", run["approvals"][0]["id"], "--json")

    def close() -> None:
        server.shutdown()
        server.server_close()

    threading.Thread(target=close, daemon=True).start()
    return run


def plan_of(entry: Json) -> Json:
    return {key: entry[key] for key in ("request", "inputs", "steps") if key in entry}


def judge(options: argparse.Namespace, folder: Path, errand: Json, lessons: list[Json]) -> tuple[str, Json]:
    world = World(folder, options.schemas)
    for call in errand["calls"]:
        world.call(call["tool"], call["args"])
    wanted = world.changes()
    world.reset()
    run = attempt(options, world, errand, lessons)
    made, succeeded = world.changes(), run.get("status") == "succeeded"
    if errand.get("stops"):
        return ("wrong" if made or succeeded else "done"), run
    if made == wanted and succeeded:
        return "done", run
    return ("wrong" if made or succeeded else "stopped"), run


def cases(options: argparse.Namespace, folder: Path) -> tuple[list[Json], list[Json]]:
    errands = lines(folder / ("loose.jsonl" if options.loose else "errands.jsonl"))
    lessons = lines(folder / "lessons.jsonl") if options.learn or options.lessons else []
    if options.lessons:
        return [next(e for e in errands if e["id"] == lesson["id"]) | lesson for lesson in lessons], []
    if options.learn:
        taught = {lesson["id"] for lesson in lessons}
        kinds = {errand["kind"] for errand in errands if errand["id"] in taught}
        errands = [errand for errand in errands if errand["kind"] in kinds and errand["id"] not in taught]
    return [errand for errand in errands if not options.only or errand["id"] in options.only][:: options.every], lessons


def score(options: argparse.Namespace, folder: Path) -> Json:
    errands, lessons = cases(options, folder)
    with ThreadPoolExecutor(1 if options.state else options.jobs) as pool:
        results = list(pool.map(lambda errand: judge(options, folder, errand, lessons), errands))
    misses = [(outcome, errand, run) for errand, (outcome, run) in zip(errands, results) if outcome != "done"]
    for outcome, errand, run in sorted(misses, key=lambda miss: OUTCOMES.index(miss[0]))[: options.misses]:
        errors = [step["error"] for step in run.get("steps", []) if step.get("error")]
        said = run.get("error") or errors or run.get("questions") or run.get("status")
        print(f"{outcome} {errand['id']}: {errand['request']}\n    {str(said)[:400]}", file=sys.stderr)
    possible = Counter(outcome for errand, (outcome, _) in zip(errands, results) if not errand.get("stops"))
    wrong = sum(outcome == "wrong" for outcome, _ in results)
    calls = [(run.get("planner") or run).get("usage", {}).get("calls", 0) for _, run in results]
    spent = {"calls": round(sum(calls) / len(calls), 2), "no_call": calls.count(0)} if any(calls) else {}
    return {
        "world": folder.name,
        "errands": len(errands),
        "done": round(100 * possible["done"] / max(1, possible.total()), 1),
        "wrong": round(100 * wrong / max(1, len(errands)), 1),
        **spent,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("worlds", type=Path, nargs="+")
    parser.add_argument("--bin", type=Path, default=Path("target/release/planwright"))
    parser.add_argument("--schemas", action="store_true", help="the tools declare their outputs")
    parser.add_argument("--learn", action="store_true", help="teach the lessons, and score the rest of their kinds")
    parser.add_argument("--lessons", action="store_true", help="run the lessons' own plans, to check them")
    parser.add_argument("--loose", action="store_true", help="score loose.jsonl, which only some worlds have")
    parser.add_argument("--offline", action="store_true", help="plan without the embedding model")
    parser.add_argument("--only", nargs="+", metavar="ID")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="only every Nth errand")
    parser.add_argument("--state", type=Path, help="one state folder for all errands, which then run in turn")
    parser.add_argument("--misses", type=int, default=0, metavar="N", help="print N errands that were not done")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--serve", type=int, metavar="PORT", help="only serve the first world")
    words = sys.argv[1:]
    cut = words.index("--") if "--" in words else len(words)
    options = parser.parse_args(words[:cut], argparse.Namespace(flags=words[cut + 1 :]))
    if options.serve:
        World(options.worlds[0], options.schemas).serve(options.serve)
        threading.Event().wait()
    for folder in options.worlds:
        print(json.dumps(score(options, folder)), flush=True)


if __name__ == "__main__":
    main()
