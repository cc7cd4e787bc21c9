"""A letting agency's back office: staff, flats, viewings and repair jobs."""

from datetime import datetime
from typing import Any

Json = dict[str, Any]
Tables = dict[str, list[Json]]

NOW = "2026-03-11T09:30:00Z"
STAMP = NOW[:16].replace("T", " ")
KEYS = {"staff": "email", "flats": "id", "viewings": "id", "repairs": "id"}
TABLES = {"flat": "flats", "viewing": "viewings", "repair": "repairs"}
DAY, TIME = "%Y-%m-%d", "%Y-%m-%d %H:%M"
FORMATS = dict.fromkeys(("available_from", "due_date", "due_by", "date_from", "date_to"), DAY) | {"starts_at": TIME}
TYPES: Json = {"string": str, "integer": int, "number": (int, float), "boolean": bool}
FIELDS = {
    "email": ("string", "Work email address"),
    "name": ("string", "Full name"),
    "role": ("string", "Job title"),
    "id": ("string", "The record's ID"),
    "flat_id": ("string", "Flat ID, e.g. F-101"),
    "viewing_id": ("string", "Viewing ID, e.g. V-301"),
    "repair_id": ("string", "Repair job ID, e.g. R-501"),
    "query": ("string", "Text to look for (case-insensitive)"),
    "address": ("string", "Street address"),
    "area": ("string", "Neighbourhood"),
    "bedrooms": ("integer", "Number of bedrooms"),
    "rent": ("number", "Monthly rent in GBP"),
    "furnished": ("boolean", "Whether the flat comes furnished"),
    "available_from": ("string", "Earliest move-in date, YYYY-MM-DD"),
    "manager_email": ("string", "Email of the staff member who manages the flat"),
    "min_bedrooms": ("integer", "At least this many bedrooms"),
    "max_rent": ("number", "Monthly rent of at most this much"),
    "applicant_name": ("string", "Full name of the prospective tenant"),
    "agent_email": ("string", "Email of the staff member who shows the flat"),
    "starts_at": ("string", "Start time, YYYY-MM-DD HH:MM"),
    "date_from": ("string", "On or after this day, YYYY-MM-DD"),
    "date_to": ("string", "On or before this day, YYYY-MM-DD"),
    "title": ("string", "Short description of the problem"),
    "priority": ("string", "How pressing the job is"),
    "assignee_email": ("string", "Email of the staff member doing the job"),
    "reported_at": ("string", "When the job was logged, YYYY-MM-DD HH:MM"),
    "due_date": ("string", "Target date, YYYY-MM-DD"),
    "due_by": ("string", "Due on or before this day, YYYY-MM-DD"),
    "estimate": ("number", "Estimated cost in GBP"),
    "closed_at": ("string", "When the job was closed, YYYY-MM-DD HH:MM"),
}
STATUSES = {
    "flats": ["available", "under_offer", "let", "withdrawn"],
    "viewings": ["booked", "completed", "no_show", "cancelled"],
    "repairs": ["open", "closed"],
}
COLUMNS = {
    "staff": "email name role",
    "flats": "id address area bedrooms rent furnished status available_from manager_email",
    "viewings": "id flat_id applicant_name agent_email starts_at status",
    "repairs": "id flat_id title priority status assignee_email reported_at due_date estimate closed_at",
}
NULLABLE = ("available_from", "assignee_email", "due_date", "estimate", "closed_at")
SEARCHED = {"staff": "name email role", "flats": "address area", "viewings": "applicant_name", "repairs": "title"}


def field(table: str, name: str, output: bool = False) -> Json:
    if name == "status":
        return {"type": "string", "description": "One of: " + ", ".join(STATUSES[table])}
    kind, description = FIELDS[name]
    schema: Json = {"type": [kind, "null"] if output and name in NULLABLE else kind, "description": description}
    return schema | ({"enum": ["low", "normal", "high", "urgent"]} if name == "priority" else {})


def table_of(name: str) -> str:
    noun = name.split("_")[1]
    return TABLES.get(noun, noun)


def tool(name: str, description: str, required: str = "", optional: str = "") -> Json:
    verb, table = name.split("_")[0], table_of(name)
    output: Json = {"type": "object", "properties": {c: field(table, c, True) for c in COLUMNS[table].split()}}
    if verb in ("list", "search"):
        rows = {"type": "array", "items": output}
        output = {"type": "object", "properties": {table: rows, "count": {"type": "integer"}}}
    elif verb == "delete":
        output = {"type": "object", "properties": {"deleted": {"type": "string"}}}
    inputs = {each: field(table, each) for each in f"{required} {optional}".split()}
    return {
        "name": name,
        "description": description,
        "inputSchema": {
            "type": "object",
            "properties": inputs,
            "required": required.split(),
            "additionalProperties": False,
        },
        "outputSchema": output,
        "annotations": {
            "readOnlyHint": verb in ("list", "search", "get"),
            "destructiveHint": verb in ("delete", "cancel"),
        },
    }


TOOLS = [
    tool("list_staff", "List the agency's staff. The query matches name, email or role.", "", "query"),
    tool("search_flats", "Search flats. The query matches address or area.", "", "query status min_bedrooms max_rent"),
    tool("get_flat", "Get one flat by ID.", "flat_id"),
    tool(
        "create_flat",
        "Add a flat to the books as available.",
        "address area bedrooms rent manager_email",
        "furnished available_from",
    ),
    tool(
        "update_flat",
        "Change a flat. Only the given fields change.",
        "flat_id",
        "rent status furnished available_from manager_email",
    ),
    tool(
        "search_viewings",
        "Search viewings, past and upcoming. The query matches the applicant's name.",
        "",
        "query flat_id agent_email date_from date_to",
    ),
    tool("get_viewing", "Get one viewing by ID.", "viewing_id"),
    tool("book_viewing", "Book a viewing of a flat for an applicant.", "flat_id applicant_name agent_email starts_at"),
    tool(
        "update_viewing",
        "Change a viewing's time or agent, or record its outcome.",
        "viewing_id",
        "starts_at agent_email status",
    ),
    tool("cancel_viewing", "Cancel a booked viewing. It stays in the diary as cancelled.", "viewing_id"),
    tool("delete_viewing", "Permanently remove a viewing from the diary.", "viewing_id"),
    tool(
        "search_repairs",
        "Search repair jobs. The query matches the title.",
        "",
        "query flat_id status assignee_email due_by",
    ),
    tool("get_repair", "Get one repair job by ID.", "repair_id"),
    tool(
        "create_repair",
        "Log a repair job for a flat. Priority defaults to normal.",
        "flat_id title",
        "priority assignee_email due_date estimate",
    ),
    tool(
        "update_repair",
        "Change a repair job. Only the given fields change.",
        "repair_id",
        "title priority due_date estimate",
    ),
    tool("assign_repair", "Assign a repair job to a staff member, replacing any assignee.", "repair_id assignee_email"),
    tool("close_repair", "Mark an open repair job as finished.", "repair_id"),
    tool("delete_repair", "Permanently delete a repair job that was logged in error.", "repair_id"),
]


def find(tables: Tables, table: str, key: str) -> Json:
    for row in tables[table]:
        if row[KEYS[table]].lower() == key.lower():
            return row
    raise ValueError(f"{key} not found in {table}")


def clean(tables: Tables, table: str, name: str, schema: Json, value: Any) -> Any:
    kind = schema["type"]
    if not isinstance(value, TYPES[kind]) or isinstance(value, bool) != (kind == "boolean"):
        raise ValueError(f"{name} must be of type {kind}")
    if kind in ("integer", "number"):
        if value < 0:
            raise ValueError(f"{name} must not be negative")
        value = round(value, 2)
        return int(value) if value == int(value) else value
    if kind == "boolean":
        return value
    value = value.strip()
    if not value and name != "query":
        raise ValueError(f"{name} must not be blank")
    if name.endswith("_email"):
        return find(tables, "staff", value)["email"]
    if name.endswith("_id"):
        return find(tables, table_of("get_" + name), value)["id"]
    if name in FORMATS:
        return datetime.strptime(value + " +0000", FORMATS[name] + " %z").strftime(FORMATS[name])
    allowed = STATUSES[table] if name == "status" else schema.get("enum")
    if allowed and value.lower() not in allowed:
        raise ValueError(f"{name} must be one of: {', '.join(allowed)}")
    return value.lower() if allowed else value


def matches(table: str, row: Json, name: str, value: Any) -> bool:
    match name:
        case "query":
            return any(value.lower() in row[column].lower() for column in SEARCHED[table].split())
        case "min_bedrooms":
            return bool(row["bedrooms"] >= value)
        case "max_rent":
            return bool(row["rent"] <= value)
        case "date_from":
            return bool(row["starts_at"][:10] >= value)
        case "date_to":
            return bool(row["starts_at"][:10] <= value)
        case "due_by":
            return row["due_date"] is not None and row["due_date"] <= value
    return bool(row[name] == value)


def call(tables: Tables, name: str, args: Json) -> Json:
    schema = next((each["inputSchema"] for each in TOOLS if each["name"] == name), None)
    if schema is None:
        raise ValueError(f"unknown tool {name}")
    (verb, noun), table, known = name.split("_"), table_of(name), schema["properties"]
    if unknown := sorted(args.keys() - known.keys()):
        raise ValueError(f"unknown arguments: {', '.join(unknown)}")
    given = {key: clean(tables, table, key, known[key], value) for key, value in args.items() if value is not None}
    if missing := [key for key in schema["required"] if key not in given]:
        raise ValueError(f"missing arguments: {', '.join(missing)}")
    rows = tables[table]
    if verb in ("list", "search"):
        found = [row for row in rows if all(matches(table, row, key, value) for key, value in given.items())]
        return {table: found, "count": len(found)}
    if verb in ("create", "book"):
        defaults: dict[str, Json] = {
            "flats": {"furnished": False},
            "repairs": {"priority": "normal", "reported_at": STAMP},
        }
        key = f"{noun[0].upper()}-{max((int(row['id'][2:]) for row in rows), default=0) + 1}"
        blank = dict.fromkeys(COLUMNS[table].split())
        rows.append(blank | {"id": key, "status": STATUSES[table][0]} | defaults.get(table, {}) | given)
        return rows[-1]
    row = find(tables, table, given.pop(f"{noun}_id"))
    if verb == "delete":
        rows.remove(row)
        return {"deleted": row["id"]}
    if verb in ("cancel", "close"):
        if row["status"] != STATUSES[table][0]:
            raise ValueError(f"cannot {verb} {row['id']}: its status is {row['status']}")
        given = {"status": "cancelled"} if verb == "cancel" else {"status": "closed", "closed_at": STAMP}
    if verb == "update" and not given:
        raise ValueError("nothing to update")
    row.update(given)
    return row
