"""The two MCP servers, as an agent meets them. BENCH_CATALOG may name a saved list of real tools."""

import json
import os
import re
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from http.client import HTTPConnection
from pathlib import Path

from common import BINARY, FAKE_SERVER, Json, fake_tools, show, started, write
from planning import catalog

TOKEN = "an-agent-token-for-the-benchmark"
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
JOB = [
    "search the web for news",
    "get the weather forecast for a city",
    "generate a bar chart",
    "create a document",
    "convert a document to PDF",
]


class Client:
    def __init__(self, exchange: Callable[[bytes, bool], bytes]) -> None:
        self.exchange, self.sent, self.bytes_read = exchange, 0, 0
        self.ask("initialize", HELLO)
        exchange(b'{"jsonrpc": "2.0", "method": "notifications/initialized"}', False)

    def ask(self, method: str, params: Json) -> Json:
        self.sent += 1
        message = {"jsonrpc": "2.0", "id": self.sent, "method": method, "params": params}
        reply = self.exchange(json.dumps(message).encode(), True)
        self.bytes_read += len(reply)
        return dict(json.loads(reply)["result"])

    def call(self, name: str, **arguments: object) -> Json:
        result = self.ask("tools/call", {"name": name, "arguments": arguments})
        assert not result.get("isError"), result
        return result

    def text(self, name: str, **arguments: object) -> str:
        return str(self.call(name, **arguments)["content"][0]["text"])


def over_stdio(process: subprocess.Popen[bytes]) -> Client:
    def exchange(message: bytes, has_reply: bool) -> bytes:
        assert process.stdin and process.stdout
        process.stdin.write(message + b"\n")
        process.stdin.flush()
        return process.stdout.readline() if has_reply else b""

    return Client(exchange)


def over_http(port: int, path: str) -> Client:
    headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
    headers["Accept"] = "application/json, text/event-stream"

    connection = HTTPConnection("127.0.0.1", port)

    def exchange(message: bytes, _: bool) -> bytes:
        connection.request("POST", path, message, headers)
        reply = connection.getresponse()
        if session := reply.headers["Mcp-Session-Id"]:
            headers["Mcp-Session-Id"] = session
        return reply.read().split(b"data: ")[-1]

    for _ in range(300):
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                break
        time.sleep(0.1)
    return Client(exchange)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def call_time(client: Client, tool: str, **arguments: object) -> float:
    def once() -> float:
        start = time.perf_counter()
        client.call(tool, text="hello", **arguments)
        return 1000 * (time.perf_counter() - start)

    return statistics.median(once() for _ in range(1000))


def gated_call_time(client: Client) -> float:
    token = client.text("task-planning", readSkill=True).split()[-1]
    planned = client.call("task-planning", skillToken=token, plan=[{"step": "Measure", "status": "in_progress"}])
    return call_time(client, "m__peek", planningId=planned["structuredContent"]["planningId"])


def overheads() -> None:
    os.environ.update(PLANWRIGHT_TOKEN=TOKEN)
    with started(sys.executable, FAKE_SERVER) as process:
        direct = call_time(over_stdio(process), "peek")
    show("a call straight to the server (median)", f"{direct:.2f} ms")
    with started(BINARY, "mcp", "--gate", "--tools", fake_tools()) as process:
        show("the gate adds, over stdio", f"{gated_call_time(over_stdio(process)) - direct:.2f} ms")
    with started(BINARY, "serve", "--listen", f"127.0.0.1:{(port := free_port())}", "--tools", fake_tools()):
        show("the gate adds, over HTTP", f"{gated_call_time(over_http(port, '/mcp/gate')) - direct:.2f} ms")
    with started(
        Path(sys.executable).with_name("mcp-proxy"), f"--port={(port := free_port())}", sys.executable, FAKE_SERVER
    ):
        show("mcp-proxy adds, over HTTP", f"{call_time(over_http(port, '/mcp'), 'peek') - direct:.2f} ms")


def first_answer(tools: str) -> float:
    start = time.perf_counter()
    with started(BINARY, "mcp", "--tools", tools) as process:
        over_stdio(process)
        return 1000 * (time.perf_counter() - start)


def bytes_read(saved: str) -> None:
    """A fake serves the saved tools, so their outputs are a word each. The bytes are those of whole messages."""
    listed = json.loads(Path(saved).read_text())
    tools = listed["tools"] if isinstance(listed, dict) else listed
    options = json.dumps({"tools_file": write("listed.json", tools)})
    with started(sys.executable, FAKE_SERVER, options) as process:
        plain = over_stdio(process)
        plain.ask("tools/list", {})
    servers = write(
        "many.json", {"mcpServers": {"m": {"command": sys.executable, "args": [str(FAKE_SERVER), options]}}}
    )
    with started(BINARY, "mcp", "--tools", servers) as process:
        agent = over_stdio(process)
        agent.ask("tools/list", {})
        names = [re.findall(r"m__[\w.-]+", agent.text("search_tools", query=query))[0] for query in JOB]
        schemas = map(json.loads, re.findall(r"^Input: (.*)", agent.text("describe_tools", names=names), re.MULTILINE))
        steps = [{"id": f"s{at}", "tool": names[at], "args": sample(schema)} for at, schema in enumerate(schemas)]
        run = agent.call("submit_plan", plan=json.dumps({"steps": steps}))["structuredContent"]["run"]
        subprocess.run([BINARY, "approve", run, "--no-run"], check=True, capture_output=True)
        ended = agent.call("follow_run", run=run)["structuredContent"]
        assert ended["status"] == "succeeded", ended
    show(
        f"bytes read for five steps over {len(tools)} tools", f"{agent.bytes_read}; with all loaded {plain.bytes_read}"
    )


def sample(schema: Json) -> object:
    match schema:
        case {"enum": [first, *_]}:
            return first
        case {"type": "object"}:
            return {name: sample(schema["properties"][name]) for name in schema.get("required", [])}
        case {"type": "array"}:
            return [sample(schema.get("items", {}))]
        case {"type": "number" | "integer"}:
            return 1
        case {"type": "boolean"}:
            return True
        case _:
            return "sample"


def agents() -> None:
    overheads()
    saved = os.environ.get("BENCH_CATALOG") or catalog(500)
    show(
        "from starting `mcp` to its first answer (median)",
        f"{statistics.median(first_answer(saved) for _ in range(7)):.0f} ms",
    )
    bytes_read(saved)
