"""A large description, and a list of many pages. BENCH_DESCRIPTION may name a real description to load too."""

import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlparse

from common import Json, measure, report, write

PAGE = 100


def description(kinds: int) -> Json:
    """Each kind of record has four operations, and refers to two other kinds."""

    def record(at: int) -> Json:
        about = "What the service keeps under this name, and when it is set."
        fields: Json = {f"field_{n}": {"type": "string", "description": f"{about} ({at}, {n})"} for n in range(60)}
        links = {f"link_{n}": {"$ref": f"#/components/schemas/Kind{at // n}"} for n in (10, 20)}
        return {"type": "object", "properties": fields | links}

    def item(at: int) -> Json:
        content = {"content": {"application/json": {"schema": {"$ref": f"#/components/schemas/Kind{at}"}}}}
        return {
            verb: {"operationId": f"{verb}Kind{at}", "description": f"About kind {at}. " * 200}
            | {"responses": {"200": content}}
            | ({"requestBody": content} if verb in ("put", "patch") else {})
            for verb in ("get", "put", "patch", "delete")
        }

    return {
        "openapi": "3.0.3",
        "paths": {f"/kinds{at}/{{id}}": item(at) for at in range(kinds)},
        "components": {"schemas": {f"Kind{at}": record(at) for at in range(kinds)}},
    }


class Pages(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        query = {name: int(values[0]) for name, values in parse_qs(urlparse(self.path).query).items()}
        start = query.get("cursor", 0)
        items = [{"id": at, "name": f"customer {at}", "city": "Lyon"} for at in range(start, start + PAGE)]
        body = json.dumps({"items": items, "next": start + PAGE if start + PAGE < query["of"] else None}).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


def services() -> None:
    plan = write("one.json", {"steps": [{"id": "a", "tool": "jq", "args": {"filter": ".", "input": 1}}]})
    files = {"a generated": write("large.json", description(500)), "the given": os.environ.get("BENCH_DESCRIPTION")}
    for label, file in files.items():
        if file:
            size = Path(file).stat().st_size / 1e6
            report(f"`check` over {label} description of {size:.0f} MB", measure("check", plan, "--tools", file))

    with ThreadingHTTPServer(("127.0.0.1", 0), Pages) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        parameters = [{"name": name, "in": "query"} for name in ("of", "cursor")]
        paths = {"/records": {"get": {"operationId": "list", "parameters": parameters}}}
        servers = [{"url": f"http://127.0.0.1:{server.server_port}"}]
        file = write("paged.json", {"openapi": "3.0.3", "servers": servers, "paths": paths})
        for count in (10_000, 100_000):
            plan = write("list.json", {"steps": [{"id": "a", "tool": "list", "args": {"of": count}}]})
            measured = measure("run", "--plan", plan, "--yes", "--json", "--tools", file, times=3)
            report(f"{count:,} records over {count // PAGE:,} pages", measured)
        server.shutdown()
