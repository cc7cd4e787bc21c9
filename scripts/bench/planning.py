"""The built-in planner, over generated catalogs."""

import statistics
import subprocess
import time
from itertools import islice, pairwise, product
from pathlib import Path

from common import BINARY, Json, measure, report, write, write_lines

VERBS = ["get", "list", "search", "create", "update", "delete", "archive", "export", "share", "approve"]
THINGS = [
    "invoice",
    "customer",
    "order",
    "ticket",
    "meeting",
    "contract",
    "shipment",
    "product",
    "review",
    "employee",
    "budget",
    "campaign",
    "survey",
    "warehouse",
    "refund",
    "project",
    "document",
    "vehicle",
    "lesson",
    "recipe",
    "playlist",
    "booking",
    "payment",
    "lead",
    "report",
]
AREAS = [
    "sales",
    "support",
    "finance",
    "legal",
    "travel",
    "retail",
    "school",
    "clinic",
    "factory",
    "studio",
    "garden",
    "harbour",
    "museum",
    "airline",
    "hotel",
    "bakery",
    "library",
    "theatre",
    "stadium",
    "farm",
    "mine",
    "bank",
    "court",
    "post",
    "zoo",
    "gym",
    "spa",
    "bar",
    "cafe",
    "dock",
    "lab",
    "shop",
    "mill",
    "park",
    "port",
    "yard",
    "camp",
    "fair",
    "club",
    "hall",
]


def tool(area: str, thing: str, verb: str) -> Json:
    properties = {"name": {"type": "string", "description": f"The {thing}'s name"}, "limit": {"type": "integer"}}
    return {
        "name": f"{area}_{verb}_{thing}",
        "description": f"{verb.title()} a {thing} in the {area} system, by its name, and return what is on record.",
        "inputSchema": {"type": "object", "properties": properties, "required": ["name"]},
    }


def catalog(size: int) -> str:
    return write("tools.json", [tool(*parts) for parts in islice(product(AREAS, THINGS, VERBS), size)])


def request(at: int) -> str:
    area, first, second = AREAS[at % 2], THINGS[at % 25], THINGS[at // 25 % 25]
    return f"{VERBS[at // 625 % 10]} the {area} {first} called Alpha, then export the {second} for the {AREAS[at % 37]}"


def planning() -> None:
    for size in (500, 10_000):
        tools = catalog(size)
        report(f"plan, {size} tools, first indexing", measure("plan", request(0), "--tools", tools, times=1))
        report(f"plan, {size} tools, warm caches", measure("plan", request(1), "--tools", tools))
        report(f"a request in a warm process, {size} tools (median)", warm_request(tools))
    tools = catalog(500)
    past: list[Json] = [
        {"request": request(at), "steps": [{"tool": f"{AREAS[at % 2]}_{VERBS[at // 625 % 10]}_{THINGS[at % 25]}"}]}
        for at in range(10_000)
    ]
    report("learn, 10,000 plans", measure("learn", write_lines("past.jsonl", past), "--tools", tools, times=1))
    report("plan, 500 tools, 10,000 plans remembered", measure("plan", request(1), "--tools", tools))
    report("a request in a warm process, the same (median)", warm_request(tools))


def errand(at: int) -> str:
    """Each of 10,000 has a wording of its own, and values that a lesson does not have."""
    return (
        f"for the {AREAS[at % 40]} {THINGS[at // 40 % 25]}, {VERBS[at // 1000]} boat B{at % 4 + 1} at a fee of {at + 5}"
    )


def club() -> str:
    server = Path(__file__).resolve().parents[2] / "crates/planwright/tests/support/club.py"
    return write("club.json", {"mcpServers": {"club": {"command": "python3", "args": [str(server)]}}})


def errands() -> None:
    tools = club()
    new = [f"extend Ana's overdue hires by {at + 2} days" for at in range(60)]
    report("an errand in a warm process (median)", warm_request(tools, requests=new))
    lessons: list[Json] = [
        {
            "request": errand(at),
            "steps": [{"tool": "club__update_boat", "args": {"code": f"B{at % 4 + 1}", "fee": at + 5}}],
        }
        for at in range(10_000)
    ]
    measure("learn", write_lines("lessons.jsonl", lessons), "--tools", tools, times=1)
    report("the same, 10,000 plans taught", warm_request(tools, requests=new))
    taught = [errand(163 * at).replace("fee of ", "fee of 9") for at in range(60)]
    report("an errand that follows one of them", warm_request(tools, requests=taught))


def warm_request(tools: str, *flags: str, requests: list[str] | None = None) -> tuple[float, float]:
    """The median time between two lines of one batch."""
    batch = write_lines("requests.jsonl", [{"request": each} for each in requests or map(request, range(0, 420, 7))])
    words = ["time", "-f", "%M", "-o", "peak", str(BINARY), "plan", "--batch", batch, "--tools", tools, *flags]
    with subprocess.Popen(words, stdout=subprocess.PIPE) as process:
        lines = [(time.perf_counter(), line) for line in process.stdout or []]
    assert len(lines) == 60 and all(b'"steps"' in line for _, line in lines), "a request got no plan"
    arrivals = [arrival for arrival, _ in lines]
    gaps = [later - earlier for earlier, later in pairwise(arrivals)]
    return statistics.median(gaps), int(Path("peak").read_text()) / 1024
