"""A shop's orders as a small HTTP service, for the guide. shop.yaml describes it, and it forgets all when it stops."""

import json
import re
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

ORDERS = [
    {"id": 101, "customer": "Dara", "total": 240, "status": "paid"},
    {"id": 102, "customer": "Emil", "total": 35, "status": "pending"},
    {"id": 103, "customer": "Dara", "total": 410, "status": "paid"},
    {"id": 104, "customer": "Fen", "total": 90, "status": "paid"},
]


class Shop(BaseHTTPRequestHandler):
    def reply(self, body: object) -> None:
        self.send_response(200 if body else 404)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body or {"error": "there is no such thing"}).encode())

    def do_GET(self) -> None:
        self.reply(self.path == "/orders" and ORDERS)

    def do_POST(self) -> None:
        named = re.fullmatch(r"/orders/(\d+)/cancel", self.path)
        order = next((one for one in ORDERS if named and one["id"] == int(named[1])), None)
        if order:
            order["status"] = "cancelled"
        self.reply(order)

    def log_message(self, format: str, *args: object) -> None:
        pass


HTTPServer(("127.0.0.1", int(sys.argv[1])), Shop).serve_forever()
