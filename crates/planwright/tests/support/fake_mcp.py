"""An MCP server of the older era that misbehaves on request. Its one argument is a JSON object of options."""

import json
import os
import subprocess
import sys
import threading
import time
from pathlib import Path

options = json.loads(sys.argv[1]) if len(sys.argv) > 1 else {}
writing = threading.Lock()
cancelled = {}


def log(line):
    with open(options.get("log", os.devnull), "a") as file:
        file.write(line + "\n")


def tool(name, hints, **properties):
    schema = {"type": "object", "properties": {key: {"type": kind} for key, kind in properties.items()}}
    return {"name": name, "description": name, "inputSchema": schema, **({"annotations": hints} if hints else {})}


def listing():
    if "tools_file" in options:
        return json.loads(Path(options["tools_file"]).read_text())
    if "names" in options:
        return [tool(name, {"readOnlyHint": True}) for name in options["names"]]
    acts = {"text": "string", "seconds": "number", "until": "string", "ballast": "string"}
    return [
        tool("peek", {"readOnlyHint": True}, **acts),
        tool("send", {"readOnlyHint": False, "destructiveHint": False}, **acts),
        tool("wipe", {"readOnlyHint": False}, **acts),
        tool("plain", None, **acts),
        tool("take", {"readOnlyHint": True}, n="integer", s="object", t="string", e="string"),
        *(tool(name, {"readOnlyHint": True}, text="string") for name in ("fail", "big", "env", "cut")),
        tool("die", {"destructiveHint": False}),
    ]


def reply(request, **body):
    with writing:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **body}), flush=True)


def call(request):
    name, args = request["params"]["name"], request["params"].get("arguments", {})
    log(f"{name} {args.get('text', '')}".strip())
    if name == "die":
        print("out of luck", file=sys.stderr, flush=True)
        os._exit(3)
    if "lines" in options:
        lines = options["lines"][args.get("cursor") or args["text"]]
        print(lines.replace("@ID@", json.dumps(request["id"])), flush=True)
        return
    if "replies" in options:
        token = request["params"].get("_meta", {}).get("progressToken")
        note = {"progressToken": token, "progress": 1, "message": options["progress"]}
        print(json.dumps({"jsonrpc": "2.0", "method": "notifications/progress", "params": note}), flush=True)
        time.sleep(0.2)
        return reply(request, **options["replies"][args["text"]])
    stop = cancelled[request["id"]]
    stop.wait(args.get("seconds", 0))
    pause = 0.01
    while "until" in args and not Path(args["until"]).exists() and not stop.wait(pause):
        pause = min(1.05 * pause, 1)
    if stop.is_set():
        return
    if "rows" in options:
        reply(request, result={"content": [], "structuredContent": {"rows": [{"a": 1}] * options["rows"]}})
        return
    texts = {"cut": "cut \ud83d", "take": json.dumps(args), "big": "x" * 5_000_000, "env": json.dumps(dict(os.environ))}
    text = texts.get(name, args.get("text", name))
    reply(request, result={"content": [{"type": "text", "text": text}], "isError": name == "fail"})


def page(request):
    tools, size = listing(), options.get("page", 10_000)
    start = int((request.get("params") or {}).get("cursor") or 0)
    following = size if options.get("stuck") else start + size
    more = {"nextCursor": str(following)} if following < len(tools) else {}
    reply(request, result={"tools": tools[start : start + size], **more})


log("started")
if "pids" in options:
    stubborn = subprocess.Popen(["sh", "-c", "trap '' TERM; while :; do sleep 1; done"], stdin=subprocess.DEVNULL)
    Path(options["pids"]).write_text(f"{os.getpid()} {stubborn.pid}")
if options.get("noisy"):
    print("Welcome to the server!", flush=True)
    print("e" * 1_000_000, file=sys.stderr, flush=True)
if options.get("mute"):
    time.sleep(600)

for line in sys.stdin:
    message = json.loads(line)
    method = message.get("method")
    if method == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "fake", "version": "1"}}
        reply(message, result={"protocolVersion": "2025-06-18", **about})
    elif method == "tools/list":
        page(message)
    elif method == "tools/call":
        cancelled[message["id"]] = threading.Event()
        threading.Thread(target=call, args=(message,), daemon=True).start()
    elif method == "notifications/cancelled":
        log("cancelled")
        cancelled.get(message["params"]["requestId"], threading.Event()).set()
    elif method and "id" in message:
        if options.get("brittle"):
            sys.exit("expected initialize")
        reply(message, error={"code": -32601, "message": "no such method"})
