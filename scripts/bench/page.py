"""How long the page takes to draw large things. It needs the browser that `scripts/install-peers` installs."""

import os
import subprocess
from pathlib import Path

from common import BINARY, ROOT, measure, show, started, write
from growth import multiply_runs
from running import picks
from serving import TOKEN, Server

PEERS = ROOT / "target/peers"


def page() -> None:
    os.environ.update(PLANWRIGHT_APPROVER_TOKEN=TOKEN, NODE_PATH=str(PEERS / "node_modules"))
    measure("run", "--plan", picks(1, False), "--yes", times=1)
    multiply_runs(100_000)
    records = [
        {"id": at, "title": f"Task {at * 7919 % 10_000}", "owner": "Ana", "due": "2030-01-01"} for at in range(10_000)
    ]
    with started(BINARY, "serve", "--json", "--listen", "127.0.0.1:0") as process:
        server = Server(process)
        chain = [
            {"id": f"s{at}", "tool": "pick", "args": {"value": {"$from": f"s{at - 1}"} if at else 1}}
            for at in range(1000)
        ]
        reading = [
            {"id": "a", "tool": "read_file", "args": {"path": write("records.json", records)}},
            {"id": "b", "tool": "jq", "args": {"input": {"$from": "a"}, "filter": "."}},
        ]
        screens = [
            ("a run of 1,000 steps", f"runs/{server.complete(chain, 1)}", "[data-step=s999] .status"),
            ("a table of 10,000 records", f"runs/{server.complete(reading, 1)}", ".answer td"),
            ("a history of 100,000 runs", "runs", ".list a"),
            ("the same, searched for words that none has", "runs?words=absent+words", ".list .empty"),
        ]
        for work, address, drawn in screens:
            url = server.api.removesuffix("/api/v1")
            command: list[str | Path] = [
                PEERS / "conda/bin/node",
                Path(__file__).with_suffix(".cjs"),
                url,
                TOKEN,
                address,
                drawn,
            ]
            show(f"the page draws {work}", subprocess.check_output(command, text=True).strip())
