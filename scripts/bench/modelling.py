"""Planwright's own share of planning with a language model, against a provider that answers at once."""

import json
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from common import measure, report, show
from planning import catalog, club, request, warm_request
from tokenizers import Tokenizer

TOKENIZER = "HuggingFaceTB/SmolLM2-135M-Instruct"
PLAN = {"steps": [{"id": "a", "tool": "sales_get_invoice", "args": {"name": "Alpha"}}]}
ERRAND = {
    "steps": [
        {"id": "a", "tool": "club__list_sessions"},
        {"id": "b", "tool": "jq", "args": {"input": {"$from": "a"}, "filter": 'named(.title; "Steering")'}},
        {"id": "c", "tool": "club__update_session", "for_each": {"$from": "b"}, "args": {"id": {"$item": "/id"}}},
    ]
}


def modelling() -> None:
    prompts: list[str] = []

    class Provider(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            prompts.append("\n".join(message["content"] for message in asked["messages"]))
            self.send_response(200)
            self.end_headers()
            choice = {
                "message": {"content": json.dumps(ERRAND if "club__" in prompts[-1] else PLAN)},
                "finish_reason": "stop",
            }
            self.wfile.write(json.dumps({"choices": [choice]}).encode())

        def log_message(self, *_: object) -> None:
            pass

    server = HTTPServer(("127.0.0.1", 0), Provider)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    os.environ.update(OPENAI_BASE_URL=f"http://127.0.0.1:{server.server_port}/v1", OPENAI_API_KEY="not-a-real-key")
    tools, flags = catalog(500), ["--model", "openai/gpt-5", "--no-fallback"]
    report("plan with a model, 500 tools, whole process", measure("plan", request(0), "--tools", tools, *flags))
    report("the same, in a warm process (median)", warm_request(tools, *flags))
    errands = ["cancel the Steering sessions"] * 60
    report("an errand with a model, in a warm process (median)", warm_request(club(), *flags, requests=errands))
    tokenizer = Tokenizer.from_pretrained(TOKENIZER)
    show("the longest prompt", f"{max(len(tokenizer.encode(prompt).ids) for prompt in prompts)} tokens")
