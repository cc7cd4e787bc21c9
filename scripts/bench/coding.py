"""Our own share of a coding task, and our memory beside an agent that prints without end."""

import contextlib
import json
import os
import statistics
import subprocess
import sys
from pathlib import Path

from common import BINARY, Json, measure, show, write

FILES = 50_000
TASKS = 5


def shell(line: str) -> None:
    subprocess.run(line, shell=True, check=True, stdout=subprocess.DEVNULL)


def chain(length: int) -> str:
    task: Json = {"prompt": "Do it.", "priority": "medium", "estimatedComplexity": "small"}
    task["verification"] = {"selfVerify": {"enabled": False}, "maxRetries": 0}
    tasks = [{"title": f"n{at}", "dependsOn": [f"n{at - 1}"][:at], **task} for at in range(length)]
    return write("tasks.json", {"planTitle": "A chain", "tasks": tasks, "ac": "Done."})


def repository(files: int) -> None:
    for at in range(files):
        path = Path(f"src/part{at % 500}/module{at}.py")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"def handle_{at}(order):\n    return order\n")
    shell("git init -q . && git add src && git -c user.name=Bench -c user.email=bench@localhost commit -qm start")


def checkout_seconds(trace: Path) -> list[float]:
    """How long each `git worktree add` took, by git's own trace."""
    events = [json.loads(line) for line in trace.read_text().splitlines()]
    adding = {event["sid"] for event in events if event["event"] == "start" and "--detach" in event["argv"]}
    return [event["t_abs"] for event in events if event["event"] == "exit" and event["sid"] in adding]


def own_share() -> None:
    repository(FILES)
    trace, agent = Path("trace").resolve(), "echo more >> src/part0/module0.py; touch src/$PLANWRIGHT_TASK"
    words = ["code", "run", "--plan", chain(TASKS), "--agent", agent, "--check", "true", "--yes", "--json"]
    ran = subprocess.run(["env", f"GIT_TRACE2_EVENT={trace}", BINARY, *words], capture_output=True, check=False)
    if ran.returncode:
        sys.exit(f"the run exited with {ran.returncode}: {ran.stderr[-500:]!r}")
    tasks = [step["duration_ms"] / 1000 for step in json.loads(ran.stdout)["steps"][1:-1]]
    checkouts = checkout_seconds(trace)[1:-1]
    own = [task - checkout for task, checkout in zip(tasks, checkouts, strict=True)]
    figures = f"median {statistics.median(own):.2f} s, worst {max(own):.2f} s"
    show(f"our share of a task, in {FILES:,} files", f"{figures}; the checkout {statistics.median(checkouts):.2f} s")


def loud_agent() -> None:
    repository(1)
    for size, name in ((10**6, "1 MB"), (10**9, "1 GB")):
        for kind, printer in (
            ("in lines", "yes 'a line of an ordinary length, as a build prints'"),
            ("on one line", "cat /dev/zero"),
        ):
            agent = f"{printer} | head -c {size}; touch made"
            seconds, megabytes = measure(
                "code", "run", "--plan", chain(1), "--agent", agent, "--check", "true", "--yes", times=1
            )
            show(f"an agent that prints {name} {kind}", f"{seconds:.1f} s, {megabytes:.0f} MB")


def tasks() -> None:
    os.environ["XDG_DATA_HOME"] = str(Path("data").resolve())
    for part in (loud_agent, own_share):
        Path(part.__name__).mkdir()
        with contextlib.chdir(part.__name__):
            part()
