"""A world: tables in memory, the tools over them, and an MCP server for those tools on loopback."""

import copy
import importlib.util
import json
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]


class World:
    def __init__(self, folder: Path, schemas: bool) -> None:
        spec = importlib.util.spec_from_file_location(folder.name, folder / "tools.py")
        if spec is None or spec.loader is None:
            raise SystemExit(f"{folder} has no tools.py")
        self.module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(self.module)
        self.name, self.schemas = folder.name, schemas
        self.start: dict[str, list[Json]] = json.loads((folder / "data.json").read_text())
        self.lock = threading.Lock()
        self.reset()

    def reset(self) -> None:
        self.tables = copy.deepcopy(self.start)
        self.calls = 0

    def call(self, name: str, args: Json) -> Any:
        with self.lock:
            self.calls += 1
            return copy.deepcopy(self.module.call(self.tables, name, args))

    def changes(self) -> Counter[str]:
        """The rows that went and came. A new row's key is left out, since it depends on the order of the calls."""
        found: Counter[str] = Counter()
        for table, key in self.module.KEYS.items():
            before = {row[key]: row for row in self.start[table]}
            after = {row[key]: row for row in self.tables[table]}
            found.update(f"{table} {at} removed" for at in before.keys() - after.keys())
            for at, row in after.items():
                fields = {name: value for name, value in row.items() if name != key}
                old = before.get(at)
                if old is None or comparable(row) != comparable(old):
                    found[f"{table} {'new' if old is None else at} {comparable(fields)}"] += 1
        return found

    def answer(self, method: str, params: Json) -> Json:
        if method == "initialize":
            info = {"name": self.name, "version": "1"}
            return {"result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": info}}
        if method == "tools/list":
            kept = [{k: v for k, v in t.items() if self.schemas or k != "outputSchema"} for t in self.module.TOOLS]
            return {"result": {"tools": kept}}
        if method != "tools/call":
            return {"error": {"code": -32601, "message": "method not found"}}
        try:
            output = self.call(params["name"], params.get("arguments") or {})
        except (ValueError, KeyError, TypeError) as refusal:
            return {"result": {"content": [{"type": "text", "text": str(refusal)}], "isError": True}}
        result: Json = {
            "content": [{"type": "text", "text": output if isinstance(output, str) else json.dumps(output)}]
        }
        if self.schemas and isinstance(output, dict):
            result["structuredContent"] = output
        return {"result": result}

    def serve(self, port: int = 0) -> ThreadingHTTPServer:
        world = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                message = json.loads(self.rfile.read(int(self.headers["content-length"])))
                body = b""
                if "id" in message:
                    answer = world.answer(message["method"], message.get("params", {}))
                    body = json.dumps({"jsonrpc": "2.0", "id": message["id"]} | answer).encode()
                self.send_response(200 if body else 202)
                self.send_header("content-type", "application/json")
                self.send_header("content-length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, format: str, *args: Any) -> None:
                pass

        class Server(ThreadingHTTPServer):
            request_queue_size = 64

        server = Server(("127.0.0.1", port), Handler)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        return server


def comparable(row: Json) -> str:
    return " ".join(json.dumps(row, sort_keys=True, ensure_ascii=False).casefold().split())
