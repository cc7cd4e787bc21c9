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


def peak_of_family(plan: str, expected: int) -> tuple[float, float]:
    """The seconds, and the megabytes at the peak of the process plus those at the peak of each child."""
    peaks: dict[str, int] = {}
    start = time.perf_counter()
    with subprocess.Popen(
        [BINARY, "run", "--plan", plan, "--yes"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as run:
        while run.poll() is None:
            try:
                lists = Path(f"/proc/{run.pid}/task").glob("*/children")
                for pid in [str(run.pid), *(pid for children in lists for pid in children.read_text().split())]:
                    status = Path(f"/proc/{pid}/status").read_text()
                    peaks[pid] = max(peaks.get(pid, 0), int(status.split("VmHWM:")[1].split()[0]))
            except (OSError, IndexError):
                pass  # It has just ended.
            time.sleep(0.005)
        printed = run.communicate()[0]
    if printed.split()[-1] != str(expected):
        sys.exit(f"{plan} did not give {expected}: {printed[-500:]}")
    return time.perf_counter() - start, sum(peaks.values()) / 1024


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
