"""A team's task list as a small MCP server, for the guide. It keeps its tasks in desk.json, beside this file."""

import json
import sys
from datetime import date, timedelta
from pathlib import Path
from typing import Any

Json = dict[str, Any]

FILE = Path(__file__).with_name("desk.json")
PEOPLE = [{"id": 1, "name": "Ana"}, {"id": 2, "name": "Ben"}, {"id": 3, "name": "Cleo"}]
# A title, its owner, the days until it is due, and its status.
FIRST_TASKS = [
    ("Renew the domain", 1, -9, "open"),
    ("Send the invoices", 1, -2, "open"),
    ("Book the venue", 1, 12, "open"),
    ("File the tax return", 1, -20, "done"),
    ("Order new chairs", 2, 5, "open"),
    ("Update the website", 3, 8, "open"),
]
TEXT, NUMBER, DAY = {"type": "string"}, {"type": "integer"}, {"type": "string", "format": "date"}
FIELDS = {"title": TEXT, "owner_id": NUMBER, "due": DAY, "status": {"enum": ["open", "done"]}}


def tool(name: str, description: str, properties: Json, *required: str) -> Json:
    schema = {"type": "object", "properties": properties, "required": required}
    hints = {"readOnlyHint": name.startswith("list"), "destructiveHint": name.startswith("delete")}
    return {"name": name, "description": description, "inputSchema": schema, "annotations": hints}


TOOLS = [
    tool("list_people", "List the people of the team.", {}),
    tool("list_tasks", "List all the tasks.", {}),
    tool("create_task", "Create a task.", FIELDS, "title", "owner_id"),
    tool("update_task", "Change a task's title, owner, due date or status.", {"id": NUMBER, **FIELDS}, "id"),
    tool("delete_task", "Delete a task.", {"id": NUMBER}, "id"),
]


def load() -> list[Json]:
    if FILE.exists():
        return list(json.loads(FILE.read_text()))
    today = date.today()
    return [
        {"id": number, "title": title, "owner_id": owner, "due": str(today + timedelta(days)), "status": status}
        for number, (title, owner, days, status) in enumerate(FIRST_TASKS, 1)
    ]


def call(name: str, args: Json) -> object:
    tasks = load()
    if name.startswith("list"):
        return PEOPLE if name == "list_people" else tasks
    if "owner_id" in args and all(person["id"] != args["owner_id"] for person in PEOPLE):
        raise LookupError(f"there is no person {args['owner_id']}")
    task = next((one for one in tasks if one["id"] == args.get("id")), None)
    if name == "create_task":
        task = {"id": max((one["id"] for one in tasks), default=0) + 1, "due": None, "status": "open"}
        tasks.append(task)
    if task is None:
        raise LookupError(f"there is no task {args['id']}")
    task.update(args)
    if name == "delete_task":
        tasks.remove(task)
    FILE.write_text(json.dumps(tasks, indent=2))
    return task


def answer(method: str, params: Json) -> Json:
    if method == "initialize":
        about = {"name": "desk", "version": "1"}
        return {"result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about}}
    if method == "tools/list":
        return {"result": {"tools": TOOLS}}
    if method != "tools/call":
        return {"error": {"code": -32601, "message": "no such method"}}
    try:
        text, has_failed = json.dumps(call(params["name"], params.get("arguments", {}))), False
    except LookupError as error:
        text, has_failed = str(error), True
    return {"result": {"content": [{"type": "text", "text": text}], "isError": has_failed}}


for message in map(json.loads, sys.stdin):
    if "id" in message:
        reply = answer(message["method"], message.get("params", {}))
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **reply}), flush=True)
