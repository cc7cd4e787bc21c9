"""The Temporal driver, with the development server on the same machine. `scripts/install-peers` installs it."""

import json
import os
import socket
import subprocess
import time
from contextlib import ExitStack

from common import BINARY, ROOT, fake_tools, measure, report, show, started, write
from running import picks
from serving import QUICK, TOKEN, Server

TEMPORAL = ROOT / "target/peers/temporal/bin/temporal"


def temporal() -> None:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    address = f"127.0.0.1:{port}"
    flags = ["--temporal", address, "--tools", "builtin", "--tools", fake_tools()]
    with ExitStack() as stack:
        stack.enter_context(
            started(
                TEMPORAL,
                "server",
                "start-dev",
                "--ip",
                "127.0.0.1",
                "--port",
                port,
                "--headless",
                "--log-level",
                "never",
            )
        )
        while subprocess.run(
            [TEMPORAL, "workflow", "list", "--address", address], capture_output=True, check=False
        ).returncode:
            time.sleep(0.2)

        def add_workers(within: ExitStack, count: int, jobs: int) -> None:
            for _ in range(count):
                worker = within.enter_context(started(BINARY, "worker", "--jobs", str(jobs), *flags))
                assert worker.stdout and worker.stdout.readline()

        def run(plan: str, *more: str) -> tuple[float, float]:
            return measure("run", "--plan", plan, "--yes", "--json", *flags, *more, times=1)

        waits = write(
            "waits.json",
            {"steps": [{"id": "a", "tool": "m__peek", "for_each": list(range(32)), "args": {"seconds": 2}}]},
        )
        with ExitStack() as crew:
            add_workers(crew, 1, 2)
            alone = run(waits, "--jobs", "32")[0]
            add_workers(crew, 3, 2)
            four = run(waits, "--jobs", "32")[0]
            show(
                "32 calls of 2 s, two at once a worker",
                f"{alone:.1f} s on one, {four:.1f} s on four: {alone / four:.1f} x",
            )

        add_workers(stack, 1, 500)
        embedded = measure("run", "--plan", picks(200, True), "--yes", "--json")[0]
        show("a step of a chain of 200", f"{5 * run(picks(200, True))[0]:.1f} ms, embedded {5 * embedded:.2f} ms")
        report("10,000 steps side by side, 64 at once", run(picks(10_000, False), "--jobs", "64"))

        os.environ.update(PLANWRIGHT_APPROVER_TOKEN=TOKEN)
        process = stack.enter_context(started(BINARY, "serve", "--json", "--listen", "127.0.0.1:0", *flags))
        server, gate = Server(process), os.path.abspath("go")
        steps = [{"id": "a", "tool": "m__peek", "args": {"until": gate, "text": "held"}}]
        start = time.perf_counter()
        for _ in range(500):
            server.start(steps)
        listing = [str(BINARY), "runs", "--json", "--status", "running", "--limit", "500", *flags]
        while len(json.loads(subprocess.check_output(listing))["runs"]) < 500:
            time.sleep(1)
        all_running = time.perf_counter()
        write(gate, "")
        for _ in range(500):
            server.next_to_succeed()
        show(
            "500 runs at once",
            f"{all_running - start:.1f} s to start, {time.perf_counter() - all_running:.1f} s to end",
        )
        for done in (1_000, 1_500, 2_000):
            server.complete(QUICK, 500)
            show(f"the server's memory after {done} runs", server.megabytes())
