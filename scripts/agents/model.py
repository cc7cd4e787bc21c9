"""A model on loopback that plays a script. It is the agents' proxy too, and forwards nothing."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from wire import PROTOCOLS, Json, Turn

FAILURE = "the scripted model is out of order"
KEY_HEADERS = ("Authorization", "X-Api-Key", "X-Goog-Api-Key")


class Model(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        # The last turn repeats. A number is the HTTP status of a failure.
        self.script: list[Turn | int] = []
        # The bodies that the script has answered, which hold the results of the tools.
        self.heard: list[str] = []
        self.keys: set[str] = set()
        self.other_requests: list[str] = []
        self.on_request: Callable[[], None] = lambda: None

    def next_turn(self, body: str) -> Turn | int:
        self.on_request()
        self.heard.append(body)
        return self.script[min(len(self.heard), len(self.script)) - 1]


class Handler(BaseHTTPRequestHandler):
    server: Model
    protocol_version = "HTTP/1.1"

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode(errors="replace")
        path = urlsplit(self.path).path
        spell = next((spell for end, spell in PROTOCOLS.items() if path.endswith(end)), None)
        if spell is None:
            return self.refuse()
        self.server.keys.update(
            self.headers[name].removeprefix("Bearer ") for name in KEY_HEADERS if name in self.headers
        )
        turn = self.server.next_turn(body)
        if isinstance(turn, int):
            error = {"type": "invalid_request_error", "code": turn, "message": FAILURE}
            return self.reply(turn, {"type": "error", "error": error})
        return self.reply(200, spell(turn, json.loads(body)))

    def refuse(self) -> None:
        self.server.other_requests.append(f"{self.command} {self.path}")
        # Codex tries a WebSocket first, and on this status goes straight to HTTP.
        self.reply(426 if "Upgrade" in self.headers else 404, {})

    do_GET = do_HEAD = do_CONNECT = refuse

    def reply(self, status: int, content: str | Json) -> None:
        data = (content if isinstance(content, str) else json.dumps(content)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/event-stream" if isinstance(content, str) else "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def serve() -> Iterator[Model]:
    with Model() as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        try:
            yield model
        finally:
            model.shutdown()
