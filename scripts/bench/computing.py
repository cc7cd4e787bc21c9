"""`jq` steps: the time of a warm one, and the memory that a million records take."""

import json
import subprocess
import sys
import time
from pathlib import Path

from common import BINARY, Json, measure, show, write

RECORDS = 1_000_000


def chain(count: int) -> str:
    """Each filter is another text, so that none is spared its compilation."""

    def step(at: int) -> Json:
        rows = {"$from": f"s{at - 1}"} if at else [{"id": n, "open": True} for n in range(10)]
        selection = f"map(select(.open and .id != {-1 - at})) | sort_by(.id)"
        return {"id": f"s{at}", "tool": "jq", "args": {"input": rows, "filter": selection}}

    return write("chain.json", {"steps": [step(at) for at in range(count)]})


def megabytes_now(pid: int) -> float:
    """The most that the process alone has held, or what it holds beside the most that its children have."""

    def kilobytes(process: int | str, field: str) -> int:
        return int(Path(f"/proc/{process}/status").read_text().split(f"{field}:")[1].split()[0])

    def command(process: int | str) -> bytes:
        return Path(f"/proc/{process}/cmdline").read_bytes()

    try:
        children = " ".join(task.read_text() for task in Path(f"/proc/{pid}/task").glob("*/children")).split()
        # Until it has started its own program, a child reports its parent's memory.
        theirs = sum(kilobytes(child, "VmHWM") for child in children if command(child) != command(pid))
        return max(kilobytes(pid, "VmHWM"), kilobytes(pid, "VmRSS") + theirs) / 1024
    except (OSError, IndexError):
        return 0  # One of them has just ended.


def peak_of_family(plan: str, expected: int) -> tuple[float, float]:
    """The seconds and the most megabytes."""
    peak, start = 0.0, time.perf_counter()
    with subprocess.Popen(
        [BINARY, "run", "--plan", plan, "--yes"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as run:
        while run.poll() is None:
            peak = max(peak, megabytes_now(run.pid))
            time.sleep(0.005)
        printed = run.communicate()[0]
    if printed.split()[-1] != str(expected):
        sys.exit(f"{plan} did not give {expected}: {printed[-500:]}")
    return time.perf_counter() - start, peak


def computing() -> None:
    seconds = [measure("run", "--plan", chain(count), "--yes", "--json", times=3)[0] for count in (1, 1001)]
    show("a warm jq step, checked, compiled and committed", f"{seconds[1] - seconds[0]:.2f} ms")

    rows = [{"id": at, "name": f"customer {at}", "city": "Lyon", "total": at % 1000} for at in range(RECORDS)]
    lines = [json.dumps(row, separators=(",", ":")) for row in rows]
    table = [",".join(rows[0]), *(",".join(map(str, row.values())) for row in rows)]
    for form, text, reading in (
        ("CSV", "\n".join(table), "fromcsv | "),
        ("JSON Lines", "\n".join(lines), "lines | map(fromjson) | "),
        ("one JSON list", f"[{','.join(lines)}]", ""),
    ):
        Path("records").write_text(text)
        selection = reading + "map(select((.total | tonumber) >= 900)) | sort_by(.name) | length"
        steps = [
            {"id": "read", "tool": "read_file", "args": {"path": "records"}},
            {"id": "keep", "tool": "jq", "args": {"input": {"$from": "read"}, "filter": selection}, "timeout": "10m"},
        ]
        took, megabytes = peak_of_family(write("records.json", {"steps": steps}), RECORDS // 10)
        size = len(text) / 2**20
        figure = f"{took:.1f} s, {megabytes:.0f} MB, {megabytes / size:.1f} times its {size:.0f} MB"
        show(f"a tenth of a million records kept and sorted, from {form}", figure)
