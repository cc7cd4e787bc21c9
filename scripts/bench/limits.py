"""How quickly input past a limit is refused."""

import json
from pathlib import Path

from common import BINARY, Json, measure_any, report, write


def refusal(work: str, *words: str, status: int = 2) -> None:
    report(work, measure_any([BINARY, *words], 3, status=status))


def limits() -> None:
    Path("large.json").write_text(json.dumps({"steps": [], "request": "x" * (65 << 20)}))
    refusal("a file of 65 MiB", "check", "large.json")
    Path("deep.json").write_text("[" * 1_000_000)
    refusal("a million levels", "check", "deep.json")
    laughs = [f"a{at}: &a{at} [{', '.join([f'*a{at - 1}'] * 9)}]" for at in range(1, 12)]
    Path("laughs.yaml").write_text("\n".join(["a0: &a0 x", *laughs]))
    refusal("YAML aliases for 9^11 nodes", "check", "laughs.yaml")
    steps = [{"id": f"s{at}", "tool": "pick"} for at in range(100_001)]
    refusal("100,001 steps", "check", write("steps.json", {"steps": steps}))

    def run(work: str, step: Json) -> None:
        refusal(work, "run", "--yes", "--plan", write("plan.json", {"steps": [{"id": "a", **step}]}), status=1)

    run("100,001 elements", {"tool": "pick", "for_each": [0] * 100_001, "args": {"value": 1}})
    run("a read of 65 MiB", {"tool": "read_file", "args": {"path": "large.json"}})

    def schema(at: int) -> Json:
        return {"type": "object", "properties": {name: {"$ref": f"#/components/schemas/S{at + 1}"} for name in "abcd"}}

    body = {"content": {"application/json": {"schema": {"$ref": "#/components/schemas/S0"}}}}
    document = {
        "openapi": "3.1.0",
        "paths": {"/a": {"post": {"operationId": "make", "requestBody": body}}},
        "components": {"schemas": {"S40": {"type": "string"}} | {f"S{at}": schema(at) for at in range(40)}},
    }
    refusal(
        "references for 4^40 schemas, which are kept as references",
        "tools",
        "--tools",
        write("api.json", document),
        status=0,
    )
