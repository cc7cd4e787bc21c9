"""The memory that reading and reshaping JSON takes, against the size of the file."""

import json
from pathlib import Path

from common import Json, measure, report, show, write

READ = {"id": "read", "tool": "read_file", "args": {"path": "data"}}
ALL = {"$from": "read"}


def after_reading(work: str, text: str, tool: str, args: Json) -> None:
    Path("data").write_text(text)
    plan = write("plan.json", {"steps": [READ, {"id": "next", "tool": tool, "args": args}]})
    seconds, megabytes = measure("run", "--plan", plan, "--yes", "--json", times=1)
    size = len(text) / 2**20
    show(work, f"{seconds:.1f} s, {megabytes:.0f} MB, {megabytes / size:.1f} times its {size:.0f} MB")


def reshaping() -> None:
    rows = [{"id": at, "name": f"customer {at}", "city": "Lyon", "total": at % 1000} for at in range(500_000)]
    most = {"items": ALL, "path": "/total", "op": ">=", "value": 100}
    text = json.dumps(rows, separators=(",", ":"))
    after_reading("a read and a filter that keeps most records", text, "filter", most)
    tiny = "[" + '{"a":1},' * 8_000_000 + '{"a":1}]'
    after_reading("a read and a map of 8 million tiny records", tiny, "map", {"items": ALL, "path": "/a"})
    after_reading("a read and a split of short lines", "a line\n" * 6_000_000, "split", {"text": ALL})

    write("data", rows[:3000])
    own = {"items": ALL, "path": "/id", "op": "==", "value": {"$item": "/id"}}
    plan = write("plan.json", {"steps": [READ, {"id": "own", "tool": "filter", "for_each": ALL, "args": own}]})
    report("3,000 records, each looked up among them all", measure("run", "--plan", plan, "--yes", "--json", times=1))
