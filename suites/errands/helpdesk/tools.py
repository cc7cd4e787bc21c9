"""A customer support desk: tickets, their comments, the agents who work them and the customers who raise them."""

import re
from datetime import datetime
from typing import Any

Json = dict[str, Any]

NOW = "2026-03-11T14:00:00Z"
STAMP = int(datetime.fromisoformat(NOW).timestamp())
KEYS = {"tickets": "id", "comments": "id", "agents": "id", "customers": "id"}
SIGNED_IN = 11
TYPES = {"string": str, "integer": int, "boolean": bool, "array": list}


def field(kind: str, description: str, **more: Any) -> Json:
    return {"type": kind, "description": description, **more}


def choice(description: str, values: str) -> Json:
    return field("string", description, enum=values.split())


def shape(**properties: Json) -> Json:
    return {"type": "object", "properties": properties}


def nullable(spec: Json) -> Json:
    return spec | {"type": [spec["type"], "null"]}


def paged(table: str, row: Json) -> Json:
    count = {"type": "integer"}
    return shape(**{table: {"type": "array", "items": row}}, page=count, total_pages=count, total_count=count)


def tool(name: str, description: str, properties: Json, required: str, output: Json) -> Json:
    verb = name.split("_")[1]
    schema = shape(**properties) | {"required": required.split(), "additionalProperties": False}
    hints = {"readOnlyHint": verb in ("list", "search", "get"), "destructiveHint": verb in ("delete", "merge")}
    return {
        "name": name,
        "description": description,
        "inputSchema": schema,
        "outputSchema": output,
        "annotations": hints,
    }


TICKET_ID = field("integer", "Ticket number")
AGENT_ID = field("integer", "Id of an agent")
CUSTOMER_ID = field("integer", "Id of a customer")
REQUESTER = field("integer", "Id of the customer who raised the ticket")
ASSIGNEE = field("integer", "Id of the agent who works the ticket")
SUBJECT = field("string", "Subject line")
STATUS = choice("Ticket status", "open pending on_hold solved closed")
PRIORITY = choice("Ticket priority", "low normal high urgent")
QUEUE = choice("The queue that the ticket is in", "general billing technical accounts")
TAGS = field("array", "Tags, in lower case and without spaces", items={"type": "string"})
DUE = field("integer", "When the ticket is due, in Unix seconds", minimum=10**9, maximum=4 * 10**9)
TIME = field("integer", "Unix seconds")
NAME = field("string", "Full name")
EMAIL = field("string", "Email address")
BODY = field("string", "Text of the comment")
PUBLIC = field("boolean", "True for a reply that the customer sees, false for an internal note")
PAGING = {
    "page": field("integer", "Page number, from 1", minimum=1, default=1),
    "per_page": field("integer", "Results per page", minimum=1, maximum=50, default=25),
}
PERSON = {"query": field("string", "Part of a name or email address")}
WORK = {"subject": SUBJECT, "priority": PRIORITY, "queue": QUEUE, "due_at": DUE}
ROTA = {
    "available": field("boolean", "Whether automatic routing sends the agent new tickets"),
    "ticket_limit": field("integer", "Most tickets that automatic routing gives the agent at once", minimum=0),
}
PROFILE = {
    "name": NAME,
    "email": EMAIL,
    "company": field("string", "Company name"),
    "plan": choice("Subscription plan", "free starter business enterprise"),
    "seats": field("integer", "Number of licensed seats", minimum=1),
}
TICKET = shape(
    id=TICKET_ID,
    subject=SUBJECT,
    status=STATUS,
    priority=PRIORITY,
    queue=QUEUE,
    requester_id=REQUESTER,
    assignee_id=nullable(ASSIGNEE),
    tags=TAGS,
    due_at=nullable(DUE),
    merged_into_id=nullable(TICKET_ID),
    created_at=TIME,
    updated_at=TIME,
)
COMMENT = shape(
    id=field("integer", "Comment id"),
    ticket_id=TICKET_ID,
    author_id=AGENT_ID,
    body=BODY,
    public=PUBLIC,
    created_at=TIME,
)
LANGUAGES = field("array", "Codes of the languages that the agent speaks", items={"type": "string"})
AGENT = shape(id=AGENT_ID, name=NAME, email=EMAIL, role=choice("Role", "agent lead admin"), languages=LANGUAGES, **ROTA)
CUSTOMER = shape(id=CUSTOMER_ID, **PROFILE, created_at=TIME)
ONE = {"ticket_id": TICKET_ID}
FILTERS = {
    "query": field("string", "Text to find in the subject"),
    "status": STATUS,
    "queue": QUEUE,
    "assignee_id": ASSIGNEE,
    "requester_id": REQUESTER,
    "tag": field("string", "Only tickets with this tag"),
    "created_since": field("integer", "Only tickets created at or after this time, in Unix seconds"),
}
MERGE = {"source_id": field("integer", "The duplicate ticket"), "target_id": field("integer", "The ticket to keep")}

TOOLS = [
    tool(
        "ticket_list",
        "List tickets, newest first. Filters are combined.",
        FILTERS | PAGING,
        "",
        paged("tickets", TICKET),
    ),
    tool("ticket_get", "Get a ticket by its number.", ONE, "ticket_id", TICKET),
    tool(
        "ticket_create",
        "Open a ticket for a customer. By default it is unassigned, of normal priority, in the general queue.",
        WORK | {"requester_id": REQUESTER, "assignee_id": ASSIGNEE, "tags": TAGS},
        "subject requester_id",
        TICKET,
    ),
    tool(
        "ticket_update",
        "Change the given fields of a ticket. A closed ticket cannot be changed.",
        ONE | {"status": STATUS} | WORK,
        "ticket_id",
        TICKET,
    ),
    tool(
        "ticket_assign",
        "Assign a ticket to an agent, in place of any current assignee.",
        ONE | {"assignee_id": ASSIGNEE},
        "ticket_id assignee_id",
        TICKET,
    ),
    tool("ticket_unassign", "Remove a ticket's assignee.", ONE, "ticket_id", TICKET),
    tool("ticket_tag", "Add tags to a ticket, keeping those it has.", ONE | {"tags": TAGS}, "ticket_id tags", TICKET),
    tool("ticket_untag", "Remove tags from a ticket.", ONE | {"tags": TAGS}, "ticket_id tags", TICKET),
    tool(
        "ticket_merge",
        "Merge a duplicate into another ticket. The duplicate is closed and its comments move over.",
        MERGE,
        "source_id target_id",
        TICKET,
    ),
    tool(
        "ticket_delete",
        "Permanently delete a ticket and its comments.",
        ONE,
        "ticket_id",
        shape(id=TICKET_ID, deleted={"type": "boolean"}),
    ),
    tool(
        "comment_list",
        "List the agents' replies and internal notes on a ticket, oldest first.",
        ONE | PAGING,
        "ticket_id",
        paged("comments", COMMENT),
    ),
    tool(
        "comment_create",
        "Add a public reply or an internal note to a ticket.",
        ONE | {"body": BODY, "public": PUBLIC},
        "ticket_id body public",
        COMMENT,
    ),
    tool("agent_list", "List support agents.", PERSON | PAGING, "", paged("agents", AGENT)),
    tool("agent_get", "Get an agent by id.", {"agent_id": AGENT_ID}, "agent_id", AGENT),
    tool(
        "agent_update",
        "Change an agent's availability or ticket limit.",
        {"agent_id": AGENT_ID} | ROTA,
        "agent_id",
        AGENT,
    ),
    tool(
        "customer_search",
        "Search customers. Without filters, lists them all.",
        {"query": field("string", "Part of a name, email address or company"), "plan": PROFILE["plan"]} | PAGING,
        "",
        paged("customers", CUSTOMER),
    ),
    tool("customer_get", "Get a customer by id.", {"customer_id": CUSTOMER_ID}, "customer_id", CUSTOMER),
    tool(
        "customer_create", "Add a customer, by default on the free plan with one seat.", PROFILE, "name email", CUSTOMER
    ),
    tool(
        "customer_update",
        "Change the given fields of a customer.",
        {"customer_id": CUSTOMER_ID} | PROFILE,
        "customer_id",
        CUSTOMER,
    ),
]


def checked(name: str, value: Any, spec: Json) -> Any:
    """The value in its canonical form."""
    if spec["type"] == "integer" and isinstance(value, float) and value.is_integer():
        value = int(value)
    if type(value) is not TYPES[spec["type"]]:
        raise ValueError(f"{name} must be of type {spec['type']}")
    if "enum" in spec and value not in spec["enum"]:
        raise ValueError(f"{name} must be one of {', '.join(spec['enum'])}")
    if isinstance(value, list):
        tags = sorted({checked(name, each, spec["items"]).lower() for each in value})
        if not all(re.fullmatch(r"[a-z0-9_-]+", tag) for tag in tags):
            raise ValueError("a tag may have only letters, digits, - and _")
        return tags
    if isinstance(value, str):
        if name != "query" and not value.strip():
            raise ValueError(f"{name} must not be blank")
        if name == "email" and not re.fullmatch(r"[^@\s]+@[^@\s]+\.\w+", value.strip()):
            raise ValueError("email is not an address")
        return value.strip().lower() if name in ("email", "tag", "query") else value.strip()
    if not spec.get("minimum", value) <= value <= spec.get("maximum", value):
        raise ValueError(f"{name} is out of range")
    return value


def find(tables: Json, table: str, key: int) -> Json:
    for row in tables[table]:
        if row["id"] == key:
            return row
    raise ValueError(f"no {table[:-1]} has the id {key}")


def editable(ticket: Json) -> Json:
    if ticket["status"] == "closed":
        raise ValueError(f"ticket {ticket['id']} is closed and cannot be changed")
    return ticket


def edit(ticket: Json, changes: Json) -> Json:
    if ticket | changes != ticket:
        editable(ticket).update(changes, updated_at=STAMP)
    return ticket


def insert(rows: list[Json], fields: Json) -> Json:
    rows.append({"id": max(row["id"] for row in rows) + 1, **fields, "created_at": STAMP})
    return rows[-1]


def matches(row: Json, name: str, value: Any) -> bool:
    if name == "query":
        return any(value in row.get(key, "").lower() for key in ("subject", "name", "email", "company"))
    if name == "tag":
        return value in row["tags"]
    return bool(row["created_at"] >= value if name == "created_since" else row[name] == value)


def listing(tables: Json, table: str, args: Json) -> Json:
    page, size = args.pop("page", 1), args.pop("per_page", 25)
    rows = [row for row in tables[table] if all(matches(row, name, value) for name, value in args.items())]
    rows.sort(key=lambda row: row["id"], reverse=table == "tickets")
    counts = {"page": page, "total_pages": max(1, -(-len(rows) // size)), "total_count": len(rows)}
    return {table: rows[(page - 1) * size : page * size], **counts}


def merge(tables: Json, source_id: int, target_id: int) -> Json:
    source, target = (editable(find(tables, "tickets", key)) for key in (source_id, target_id))
    if source is target:
        raise ValueError("a ticket cannot be merged into itself")
    edit(source, {"status": "closed", "merged_into_id": target_id})
    for comment in tables["comments"]:
        if comment["ticket_id"] == source_id:
            comment["ticket_id"] = target_id
    return target


def call(tables: Json, name: str, args: Json) -> Any:
    schema = next((each["inputSchema"] for each in TOOLS if each["name"] == name), None)
    if schema is None:
        raise ValueError(f"unknown tool {name}")
    if unknown := args.keys() - schema["properties"].keys():
        raise ValueError(f"unknown arguments: {', '.join(sorted(unknown))}")
    if missing := set(schema["required"]) - args.keys():
        raise ValueError(f"missing arguments: {', '.join(sorted(missing))}")
    args = {key: checked(key, value, schema["properties"][key]) for key, value in args.items()}
    for key, other in (("ticket_id", "tickets"), ("assignee_id", "agents"), ("requester_id", "customers")):
        if key in args:
            find(tables, other, args[key])
    if any(row["email"] == args.get("email") and row["id"] != args.get("customer_id") for row in tables["customers"]):
        raise ValueError("another customer has that email address")
    noun, verb = name.split("_")
    table = f"{noun}s"
    if verb in ("list", "search"):
        return listing(tables, table, args)
    if name == "ticket_merge":
        return merge(tables, **args)
    if name == "ticket_create":
        start: Json = {"status": "open", "priority": "normal", "queue": "general", "tags": [], "updated_at": STAMP}
        return insert(tables[table], start | dict.fromkeys(("assignee_id", "due_at", "merged_into_id")) | args)
    if name == "comment_create":
        editable(find(tables, "tickets", args["ticket_id"]))
        return insert(tables[table], {"author_id": SIGNED_IN} | args)
    if name == "customer_create":
        return insert(tables[table], {"company": "", "plan": "free", "seats": 1} | args)
    row = find(tables, table, args.pop(f"{noun}_id"))
    if verb == "get":
        return row
    if verb == "delete":
        tables["tickets"].remove(row)
        tables["comments"] = [each for each in tables["comments"] if each["ticket_id"] != row["id"]]
        return {"id": row["id"], "deleted": True}
    if verb in ("tag", "untag"):
        old, given = set(row["tags"]), set(args["tags"])
        return edit(row, {"tags": sorted(old | given if verb == "tag" else old - given)})
    if noun == "ticket":
        return edit(row, {"assignee_id": None} if verb == "unassign" else args)
    row.update(args)
    return row
