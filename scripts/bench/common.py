"""What the benchmarks share."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("BENCH_BINARY") or ROOT / "target/release/planwright").resolve()
FAKE_SERVER = ROOT / "crates/planwright/tests/support/fake_mcp.py"

Json = dict[str, Any]


def measure(*words: str, times: int = 7, given: object = None) -> tuple[float, float]:
    """The median seconds and the most megabytes. `given` goes to standard input."""
    return measure_any([BINARY, *words], times, given)


def measure_any(
    command: Sequence[str | Path], times: int, given: object = None, status: int = 0
) -> tuple[float, float]:
    seconds, megabytes = [], []
    for _ in range(times):
        start = time.perf_counter()
        done = subprocess.run(
            ["time", "-f", "%M", "-o", "peak", *command],
            input=json.dumps(given).encode(),
            capture_output=True,
            check=False,
        )
        seconds.append(time.perf_counter() - start)
        if done.returncode != status:
            sys.exit(f"{command} exited with {done.returncode}: {done.stderr[-500:]!r}")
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


def show(work: str, figure: str) -> None:
    print(f"{work:62} {figure}", flush=True)


def fake_tools() -> str:
    return write("mcp.json", {"mcpServers": {"m": {"command": sys.executable, "args": [str(FAKE_SERVER)]}}})


@contextmanager
def started(*words: str | Path) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.terminate()
