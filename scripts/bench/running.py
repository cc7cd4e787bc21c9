"""Running and checking plans, as a whole process."""

import json
import subprocess

from common import BINARY, Json, fake_tools, measure, report, write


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
    tools = fake_tools()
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
