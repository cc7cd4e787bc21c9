"""The coding, roster, visual and pack dialects: their speed, and their routers' scores."""

import json
import os
import statistics
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import BINARY, ROOT, Json, measure, report, show, started, write
from serving import TOKEN
from websockets.sync.client import connect

INSTRUCTION = "draw a harbour at dawn, then replace the background with mountains, and make it a watercolour"


def cases(suite: str, part: str) -> list[Json]:
    return [json.loads(line) for line in (ROOT / "suites" / suite / f"{part}.jsonl").read_text().splitlines()]


def piped(document: object, *words: str) -> bytes:
    return subprocess.run(
        [BINARY, *words], input=json.dumps(document).encode(), capture_output=True, check=False
    ).stdout


def coding() -> None:
    prompt = {"hook_event_name": "UserPromptSubmit", "prompt": "fix the typo in the title", "cwd": os.getcwd()}
    report("code hook, a short prompt", measure("code", "hook", given=prompt))
    identity = "git -c user.name=Bench -c user.email=bench@localhost"
    subprocess.run(f"git init -q . && {identity} commit -q --allow-empty -m start", shell=True, check=True)
    task: Json = {"prompt": "Do it.", "priority": "medium", "dependsOn": [], "estimatedComplexity": "small"}
    task["verification"] = {"selfVerify": {"enabled": False}, "maxRetries": 1}
    tasks = [{"title": f"Task {at}", **task} for at in range(10_000)]
    plan = write("tasks.json", {"planTitle": "Many", "tasks": tasks, "ac": "Done."})
    subprocess.run(
        [BINARY, "code", "run", "--plan", plan, "--check", "true", "--yes"], capture_output=True, check=False
    )
    report("code next, of 10,000 tasks", measure("code", "next"))
    for at in range(50_000):
        path = Path(f"src/part{at % 500}/module{at}.py")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"def handle_{at}(order):\n    return order\n")
    # A model that fails at once, so that the summary is made and the plan is the fallback.
    Path("model.toml").write_text('model = "cli/none"\nmodels."cli/none" = { command = ["false"], retries = 0 }\n')
    words = ["plan", "--dialect", "coding", "--config", "model.toml", "export the orders as CSV"]
    report("a coding plan with the summary of 50,000 files", measure(*words, times=3))


def until_planned(url: str, text: str) -> float:
    with connect(url) as socket:

        def exchange(kind: str, payload: Json, awaited: str) -> None:
            socket.send(json.dumps({"v": "1.2.0", "id": "m", "type": kind, "ts": 1, "payload": payload}))
            while json.loads(socket.recv(timeout=60))["type"] != awaited:
                pass

        exchange("client.hello", {"device": "bench", "protocol_version": "1.2.0"}, "server.hello_ack")
        start = time.perf_counter()
        exchange("user.text", {"text": text}, "orchestration.plan")
        return 1000 * (time.perf_counter() - start)


def roster() -> None:
    for part in ("held-out", "tuning"):
        batch = ["plan", "--dialect", "roster", "--json", "--batch", str(ROOT / f"suites/roster/{part}.jsonl")]
        right = 0
        for case, plan in zip(
            cases("roster", part), map(json.loads, subprocess.check_output([BINARY, *batch]).splitlines()), strict=True
        ):
            agents = [plan["dispatch"]] if "dispatch" in plan else plan.get("agents", [])[1:]
            right += (
                sorted({agent["role"] for agent in agents if agent["subtask"] != "lay out the results"})
                == case["roles"]
            )
        show(f"roster, {part}: the right specialists", f"{right} of {len(cases('roster', part))}")
    os.environ.update(PLANWRIGHT_APPROVER_TOKEN=TOKEN)
    with started(BINARY, "serve", "--json", "--listen", "127.0.0.1:0") as process:
        assert process.stdout
        url = json.loads(process.stdout.readline())["url"].replace("http", "ws") + f"/jarvis?token={TOKEN}"

        def turn(minutes: int) -> float:
            return until_planned(url, f"give me the news about volcano {minutes} and set a timer for {minutes} minutes")

        turn(1)
        show("from an utterance to its plan, warm", f"median {statistics.median(map(turn, range(2, 52))):.0f} ms")
        with ThreadPoolExecutor(100) as pool:
            times = list(pool.map(turn, range(100, 200)))
        show("the same, 100 sessions at once", f"median {statistics.median(times):.0f} ms, worst {max(times):.0f} ms")


def visual() -> None:
    for part in ("held-out", "tuning"):
        skilled = whole = 0
        for case in cases("visual", part):
            reply = json.loads(piped(case, "visual", "decompose"))
            steps = reply if isinstance(reply, list) else []
            fields = [
                step["intent"].get(name, "") for step in steps for name in ("prompt", "negative_prompt", "region")
            ]
            has_skills = case["skills"] == [step["skill"] for step in steps]
            skilled += has_skills
            whole += has_skills and all(word.lower() in " ".join(fields).lower() for word in case.get("keeps", []))
        total = len(cases("visual", part))
        show(f"visual, {part}: the right skills; with the subject kept", f"{skilled}; {whole} of {total}")
    request = {"instruction": INSTRUCTION}
    report("visual decompose", measure("visual", "decompose", given=request))
    report("visual validate", measure("visual", "validate", given=json.loads(piped(request, "visual", "propose"))))


def pack(catalog: str) -> None:
    for part in ("held-out", "tuning"):
        right = 0
        for case in cases("pack", part):
            words = ["plan", "--dialect", "pack", "--json", "--tools", catalog, "--", case["intent"]]
            steps = json.loads(subprocess.check_output([BINARY, *words]))["steps"]
            names = [step["args"]["id"] if step["tool"] == "helmdeck__pipeline-run" else step["tool"] for step in steps]
            given = json.dumps([step.get("args") for step in steps], ensure_ascii=False)
            right += names in case["plans"] and all(
                json.dumps(one, ensure_ascii=False)[1:-1] in given for one in case["values"]
            )
        show(f"pack, {part}: the right steps, with the request's values", f"{right} of {len(cases('pack', part))}")


def dialects() -> None:
    visual()
    if catalog := os.environ.get("PACK_CATALOG"):
        pack(catalog)
    roster()
    coding()
