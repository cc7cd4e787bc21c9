"""A small agency's work tracker and sales pipeline."""

import re
from datetime import date
from typing import Any

Json = dict[str, Any]
NOW = "2026-03-11T09:30:00Z"
TODAY = NOW[:10]
KEYS = {"staff": "email", "boards": "board_id", "tasks": "task_id", "leads": "lead_id"}
ALLOWED = {
    "status": ["todo", "in_progress", "review", "blocked", "done"],
    "priority": ["low", "medium", "high", "urgent"],
    "stage": ["new", "contacted", "proposal", "negotiation", "won", "lost"],
    "source": ["referral", "website", "event", "outbound"],
    "channel": ["call", "email", "meeting"],
}
EDITABLE = [
    "company",
    "contact_name",
    "contact_email",
    "owner_email",
    "stage",
    "source",
    "deal_value",
    "follow_up_date",
]
ABOUT = {
    "task_id": "Task id, e.g. T-100",
    "board_id": "Board id, e.g. B-10",
    "lead_id": "Lead id, e.g. L-200",
    "query": "Words to look for, in any order. Omit to get everything",
    "name": "Display name",
    "email": "Work email address",
    "role": "Job title",
    "team": "Team name",
    "manager_email": "Email of the staff member who runs the board",
    "title": "Short title of the task",
    "assignee_email": "Email of the staff member doing the task",
    "status": "Column the task is in",
    "priority": "From lowest to highest: low, medium, high, urgent",
    "due_date": "Due date, YYYY-MM-DD",
    "due_from": "Due on or after this date, YYYY-MM-DD",
    "due_to": "Due on or before this date, YYYY-MM-DD",
    "estimate_hours": "Estimated effort in hours",
    "logged_hours": "Hours worked so far",
    "hours": "Hours worked",
    "created_on": "Date added, YYYY-MM-DD",
    "completed_on": "Date finished, YYYY-MM-DD",
    "company": "Company name",
    "contact_name": "Full name of our contact there",
    "contact_email": "Email of our contact there",
    "owner_email": "Email of the staff member who owns the lead",
    "stage": "Pipeline stage",
    "source": "Where the lead came from, e.g. referral",
    "deal_value": "Expected value in dollars",
    "follow_up_date": "Next follow-up, YYYY-MM-DD",
    "follow_up_from": "Follow-up on or after this date, YYYY-MM-DD",
    "follow_up_to": "Follow-up on or before this date, YYYY-MM-DD",
    "last_contact_date": "Last time we were in touch, YYYY-MM-DD",
    "last_contact_channel": "How we were last in touch",
    "channel": "call, email or meeting",
    "contact_date": "When it happened, YYYY-MM-DD. Defaults to today",
    "field": "The field to change: " + ", ".join(EDITABLE),
    "new_value": "The new value. Dates are YYYY-MM-DD, and owners are email addresses",
    "deleted": "Id of the deleted record",
}
NUMBERS = {"estimate_hours", "logged_hours", "hours", "deal_value"}
FIELDS = {
    "staff": "email name role team",
    "boards": "board_id name manager_email lead_id?",
    "tasks": "task_id title board_id assignee_email? status priority due_date? estimate_hours? logged_hours created_on completed_on?",
    "leads": "lead_id company contact_name? contact_email? owner_email stage source? deal_value? follow_up_date? last_contact_date? last_contact_channel? created_on",
}


def shape(names: str, output: bool = False) -> Json:
    """A name that ends in ? is optional in an input, and may be null in an output."""
    properties: Json = {}
    for word in names.split():
        name = word.rstrip("?")
        kind: Any = "number" if name in NUMBERS else ["string", "number"] if name == "new_value" else "string"
        properties[name] = {"type": [kind, "null"] if output and word != name else kind, "description": ABOUT[name]}
    required = [word.rstrip("?") for word in names.split() if output or not word.endswith("?")]
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def tool(name: str, description: str, takes: str, table: str) -> Json:
    verb = name.split("_")[0]
    output = shape("deleted" if verb == "delete" else FIELDS[table], output=True)
    if verb in ("list", "search"):
        output = {"type": "object", "properties": {table: {"type": "array", "items": output}}, "required": [table]}
    hints = {"readOnlyHint": verb in ("list", "search", "get"), "destructiveHint": verb == "delete"}
    return {
        "name": name,
        "description": description,
        "inputSchema": shape(takes),
        "outputSchema": output,
        "annotations": hints,
    }


TOOLS = [
    tool("search_staff", "Find staff by words in their name, email, role or team.", "query?", "staff"),
    tool("list_boards", "List all boards. A client's board carries that client's lead_id.", "", "boards"),
    tool("create_board", "Create an empty board.", "name manager_email lead_id?", "boards"),
    tool("update_board", "Rename a board or change its manager.", "board_id name? manager_email?", "boards"),
    tool(
        "search_tasks",
        "Search tasks on all boards by words in the title, assignee email or status, and by due date. Includes done tasks; all others are open.",
        "query? due_from? due_to?",
        "tasks",
    ),
    tool("get_task", "Get one task.", "task_id", "tasks"),
    tool(
        "create_task",
        "Add a task to a board. It starts in todo, with medium priority unless another is given.",
        "title board_id assignee_email? due_date? priority? estimate_hours?",
        "tasks",
    ),
    tool(
        "update_task",
        "Change a task. Fields left out stay as they are.",
        "task_id title? board_id? assignee_email? status? priority? due_date? estimate_hours?",
        "tasks",
    ),
    tool("complete_task", "Mark a task as done today.", "task_id", "tasks"),
    tool("log_time", "Add hours worked to a task's logged time.", "task_id hours", "tasks"),
    tool("delete_task", "Permanently delete a task.", "task_id", "tasks"),
    tool(
        "search_leads",
        "Search leads by words in the company, contact, owner email or stage, and by follow-up date. A won lead is a client; leads neither won nor lost are open.",
        "query? follow_up_from? follow_up_to?",
        "leads",
    ),
    tool("get_lead", "Get one lead or client.", "lead_id", "leads"),
    tool(
        "create_lead",
        "Add a lead to the pipeline, in the new stage.",
        "company owner_email contact_name? contact_email? source? deal_value? follow_up_date?",
        "leads",
    ),
    tool("update_lead", "Set one field of a lead or client to a new value.", "lead_id field new_value", "leads"),
    tool(
        "log_contact",
        "Record that we were in touch with a lead. Sends nothing, and leaves the stage and follow-up date alone.",
        "lead_id channel contact_date?",
        "leads",
    ),
    tool("delete_lead", "Permanently delete a lead that has no board.", "lead_id", "leads"),
]


def find(tables: Json, table: str, key: Any) -> Json:
    for row in tables[table]:
        if row[KEYS[table]].lower() == str(key).strip().lower():
            return row
    raise ValueError(f"unknown {KEYS[table]}: {key}")


def clean(tables: Json, name: str, value: Any) -> Any:
    """Checks a value, and gives its canonical form."""
    if name in NUMBERS:
        if not re.fullmatch(r"\d+(\.\d+)?", str(value).strip()):
            raise ValueError(f"{name} must be a number, zero or more")
        number = round(float(value), 2)
        return int(number) if number.is_integer() else number
    if name == "new_value":
        return value
    if not isinstance(value, str) or not (value.strip() or name == "query"):
        raise ValueError(f"{name} must be text that is not blank")
    text = value.strip()
    if name in ALLOWED:
        if text.lower() not in ALLOWED[name]:
            raise ValueError(f"{name} must be one of: {', '.join(ALLOWED[name])}")
        return text.lower()
    if name.endswith(("_date", "_from", "_to")):
        if not re.fullmatch(r"\d{4}-\d\d-\d\d", text):
            raise ValueError(f"{name} must be YYYY-MM-DD")
        return date.fromisoformat(text).isoformat()
    if name == "contact_email":
        if not re.fullmatch(r"[^@\s]+@[^@\s]+\.\w+", text):
            raise ValueError("contact_email must be an email address")
        return text.lower()
    if name.endswith("_email"):
        return find(tables, "staff", text)["email"]
    if name.endswith("_id"):
        return find(tables, name[:-3] + "s", text)[name]
    return text


def search(rows: list[Json], args: Json, fields: str, bound: str = "") -> list[Json]:
    words = args.get("query", "").lower().split()
    rows = [r for r in rows if all(w in " ".join(r[f] or "" for f in fields.split()).lower() for w in words)]
    low, high = args.get(f"{bound}_from"), args.get(f"{bound}_to")
    if low or high:
        rows = [r for r in rows if r[f"{bound}_date"] and (low or "0") <= r[f"{bound}_date"] <= (high or "9")]
    return rows


def insert(tables: Json, table: str, prefix: str, values: Json) -> Json:
    key = KEYS[table]
    number = max((int(row[key][2:]) for row in tables[table]), default=0) + 1
    row = {word.rstrip("?"): None for word in FIELDS[table].split()} | values | {key: f"{prefix}-{number}"}
    tables[table].append(row)
    return row


def call(tables: Json, name: str, args: Json) -> Any:
    schema = next((each["inputSchema"] for each in TOOLS if each["name"] == name), None)
    if schema is None:
        raise ValueError(f"unknown tool: {name}")
    if extra := args.keys() - schema["properties"].keys():
        raise ValueError(f"unknown arguments: {', '.join(sorted(extra))}")
    args = {key: clean(tables, key, value) for key, value in args.items() if value is not None}
    if missing := [key for key in schema["required"] if key not in args]:
        raise ValueError(f"missing arguments: {', '.join(missing)}")
    match name:
        case "search_staff":
            return {"staff": search(tables["staff"], args, "name email role team")}
        case "list_boards":
            return {"boards": tables["boards"]}
        case "search_tasks":
            return {"tasks": search(tables["tasks"], args, "title assignee_email status", "due")}
        case "search_leads":
            fields = "company contact_name contact_email owner_email stage"
            return {"leads": search(tables["leads"], args, fields, "follow_up")}
        case "create_board":
            return insert(tables, "boards", "B", args)
        case "create_task":
            start = {"status": "todo", "priority": "medium", "logged_hours": 0, "created_on": TODAY}
            return insert(tables, "tasks", "T", start | args)
        case "create_lead":
            return insert(tables, "leads", "L", {"stage": "new", "created_on": TODAY} | args)
    table = "tasks" if "task_id" in args else "leads" if "lead_id" in args else "boards"
    row = find(tables, table, args[KEYS[table]])
    match name:
        case "update_board":
            row.update(args)
        case "update_task" | "complete_task":
            row.update(args if name == "update_task" else {"status": "done"})
            row["completed_on"] = (row["completed_on"] or TODAY) if row["status"] == "done" else None
        case "log_time":
            row["logged_hours"] = clean(tables, "hours", row["logged_hours"] + args["hours"])
        case "update_lead":
            if args["field"] not in EDITABLE:
                raise ValueError(f"field must be one of: {', '.join(EDITABLE)}")
            row[args["field"]] = clean(tables, args["field"], args["new_value"])
        case "log_contact":
            if args.get("contact_date", TODAY) > TODAY:
                raise ValueError("contact_date cannot be in the future")
            row.update(last_contact_date=args.get("contact_date", TODAY), last_contact_channel=args["channel"])
        case "delete_task" | "delete_lead":
            if table == "leads" and any(board["lead_id"] == row["lead_id"] for board in tables["boards"]):
                raise ValueError("this client has a board")
            tables[table].remove(row)
            return {"deleted": row[KEYS[table]]}
    return row
