"""The server under load, and at rest. `serving` needs wrk."""

import json
import os
import queue
import re
import statistics
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from urllib.request import Request, urlopen

from common import BINARY, Json, fake_tools, show, started

TOKEN = "a-token-for-the-benchmark"
HEADERS = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
QUICK: list[Json] = [{"id": "a", "tool": "pick", "args": {"value": 1}}]


class Server:
    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdout
        self.api = json.loads(process.stdout.readline())["url"] + "/api/v1"
        self.pid = process.pid
        self.ended: queue.SimpleQueue[Json] = queue.SimpleQueue()
        self.delays: list[float] = []
        self.events = urlopen(Request(f"{self.api}/events", headers=HEADERS))
        threading.Thread(target=self.follow, daemon=True).start()

    def follow(self) -> None:
        for event in (json.loads(line[5:]) for line in self.events if line.startswith(b"data:")):
            if "at" in event:
                self.delays.append(time.time() - datetime.fromisoformat(event["at"]).timestamp())
            if event["type"] == "run_changed" and event.get("status") in ("succeeded", "failed"):
                self.ended.put(event)

    def send(self, path: str, body: Json) -> Json:
        with urlopen(Request(self.api + path, json.dumps(body).encode(), HEADERS)) as reply:
            return dict(json.load(reply))

    def start(self, steps: list[Json]) -> str:
        run = self.send("/runs", {"plan": {"steps": steps}})
        self.send(f"/runs/{run['run']}/approve", {"digest": run["approvals"][0]["digest"]})
        return str(run["run"])

    def complete(self, steps: list[Json], count: int) -> str:
        with ThreadPoolExecutor(4) as pool:
            runs = list(pool.map(self.start, [steps] * count))
        for _ in runs:
            self.next_to_succeed()
        return runs[-1]

    def next_to_succeed(self) -> str:
        event = self.ended.get(timeout=120)
        assert event["status"] == "succeeded", f"{event['run']} did not succeed"
        return str(event["run"])

    def time_quick_run(self, succeeded: set[str]) -> float:
        """The milliseconds from submission to the end. `succeeded` gains each run that ends meanwhile."""
        start = time.perf_counter()
        run = self.start(QUICK)
        while run not in succeeded:
            succeeded.add(self.next_to_succeed())
        return 1000 * (time.perf_counter() - start)

    def context_switches(self) -> dict[str, int]:
        """By thread, since one that ends takes its count with it."""
        counts = {}
        for thread in Path(f"/proc/{self.pid}/task").iterdir():
            with suppress(FileNotFoundError, ProcessLookupError):
                status = (thread / "status").read_text()
                counts[thread.name] = sum(map(int, re.findall(r"ctxt_switches:\s+(\d+)", status)))
        return counts

    def wake_ups_a_second(self, seconds: int = 10) -> float:
        before = self.context_switches()
        time.sleep(seconds)
        return sum(count - before.get(thread, 0) for thread, count in self.context_switches().items()) / seconds

    def megabytes(self) -> str:
        return f"{int(Path(f'/proc/{self.pid}/statm').read_text().split()[1]) * os.sysconf('SC_PAGE_SIZE') >> 20} MB"


def serving() -> None:
    os.environ.update(PLANWRIGHT_APPROVER_TOKEN=TOKEN)
    tools = json.dumps(["builtin", fake_tools()])
    Path("serve.toml").write_text(f"tools = {tools}\nsources.m.max_calls = 200\nserve.writes_per_second = 10000\n")
    with started(BINARY, "serve", "--json", "--listen", "127.0.0.1:0", "--config", "serve.toml") as process:
        server = Server(process)
        start = time.perf_counter()
        server.complete([{"id": "a", "tool": "m__peek", "args": {"seconds": 5}}], 200)
        show("200 runs of a 5 s call, from the first submission", f"{time.perf_counter() - start:.1f} s")

        server.delays.clear()
        run = [server.complete(QUICK, 1) for _ in range(100)][-1]
        median, worst = 1000 * statistics.median(server.delays), 1000 * max(server.delays)
        show("from an event's time stamp to the stream", f"median {median:.1f} ms, worst {worst:.1f} ms")

        wrk = ["wrk", "-t1", "-c8", "-d5s", "-H", f"Authorization: Bearer {TOKEN}", f"{server.api}/runs/{run}"]
        printed = subprocess.check_output(wrk, text=True)
        answered, refused = (sum(map(int, re.findall(of, printed))) for of in (r"(\d+) requests in", r"3xx.*: (\d+)"))
        show("showing a run, 8 connections", f"{(answered - refused) // 5} requests a second, {refused} refused")

        for done in range(2_000, 10_001, 2_000):
            start = time.perf_counter()
            server.complete(QUICK, 2_000)
            show(
                f"after {done} runs", f"{server.megabytes()}, {2_000 / (time.perf_counter() - start):.0f} runs a second"
            )


def responsiveness() -> None:
    os.environ.update(PLANWRIGHT_APPROVER_TOKEN=TOKEN)
    rows = [{"id": at, "name": f"customer {at}", "city": "Lyon", "total": at % 1000} for at in range(500_000)]
    size = Path("data").write_text(json.dumps(rows, separators=(",", ":"))) / 2**20
    del rows
    most = {"items": {"$from": "read"}, "path": "/total", "op": ">=", "value": 100}
    heavy: list[Json] = [
        {"id": "read", "tool": "read_file", "args": {"path": "data"}},
        {"id": "keep", "tool": "filter", "args": most},
    ]
    Path("serve.toml").write_text("serve.writes_per_second = 10000\n")
    with started(BINARY, "serve", "--json", "--listen", "127.0.0.1:0", "--config", "serve.toml") as process:
        server, succeeded = Server(process), set[str]()
        idle = statistics.median(server.time_quick_run(succeeded) for _ in range(200))
        show("a one-step run on an idle server", f"median {idle:.1f} ms")

        # Time for the work that follows a run to end.
        time.sleep(2)
        show("wake-ups of an idle server, with one stream of events open", f"{server.wake_ups_a_second():.1f} a second")

        for trial in (1, 2, 3):
            run, times = server.start(heavy), []
            while run not in succeeded:
                times.append(server.time_quick_run(succeeded))
            median, worst = statistics.median(times), max(times)
            show(
                f"a one-step run while another filters {size:.0f} MB, trial {trial}",
                f"median {median:.1f} ms ({median / idle:.1f} times idle), "
                f"worst {worst:.0f} ms ({worst / idle:.1f} times), of {len(times)}",
            )
