"""A lending library with three branches: members, books, loans and holds."""

import re
from datetime import date, timedelta
from typing import Any

Json = dict[str, Any]
Tables = dict[str, list[Json]]

NOW = "2026-03-11T10:00:00Z"
TODAY = date.fromisoformat(NOW[:10])
KEYS = {"members": "id", "books": "id", "loans": "id", "holds": "id"}
PREFIXES = {"members": "mem", "books": "bk", "loans": "ln", "holds": "hld"}
DAY = r"^\d{2}/\d{2}/\d{4}$"


def field(kind: str, description: str, **more: Any) -> Json:
    return {"type": kind, "description": description, **more}


def choice(description: str, values: str) -> Json:
    return field("string", description, enum=values.split())


def day(description: str) -> Json:
    return field("string", f"{description} DD/MM/YYYY.", pattern=DAY)


def some(fields: Json, names: str) -> Json:
    return {name: fields[name] for name in names.split()}


BRANCH = choice("Branch.", "central eastgate riverside")
MEMBER_ID = {"member_id": field("string", "Member id (mem_...).")}
BOOK_ID = {"book_id": field("string", "Book id (bk_...).")}
LOAN_ID = {"loan_id": field("string", "Loan id (ln_...).")}
HOLD_ID = {"hold_id": field("string", "Hold id (hld_...).")}
AMOUNT = {"amount": field("number", "GBP, above 0.")}
MEMBER = {
    "name": field("string", "Full name."),
    "email": field("string", "Email."),
    "category": choice("Card type.", "adult student senior"),
    "home_branch": BRANCH,
    "status": choice("Card status.", "active suspended"),
    "joined_on": day("Joined."),
    "balance": field("number", "Owed, GBP."),
}
BOOK = {
    "title": field("string", "Title."),
    "author": field("string", "Author."),
    "genre": choice("Genre.", "fiction crime fantasy history science travel"),
    "year": field("integer", "Year published."),
    "branch": BRANCH,
    "shelf": field("string", "Shelf mark, e.g. B4."),
    "replacement_cost": field("number", "GBP."),
    "status": choice("Availability.", "available on-loan"),
}
LOAN = {
    **MEMBER_ID,
    **BOOK_ID,
    "title": BOOK["title"],
    "borrowed_on": day("Borrowed."),
    "due_on": day("Due."),
    "returned_on": {"type": ["string", "null"], "description": "Returned. DD/MM/YYYY."},
    "renewals": field("integer", "Times renewed."),
    "status": choice("Loan status.", "open returned"),
}
HOLD = {
    **MEMBER_ID,
    **BOOK_ID,
    "title": BOOK["title"],
    "placed_on": day("Placed."),
    "pickup_branch": BRANCH,
}


def tool(name: str, description: str, required: Json, optional: Json, output: Json | None = None) -> Json:
    schema = {"type": "object", "properties": required | optional, "required": list(required)}
    made = {"name": name, "description": description, "inputSchema": schema | {"additionalProperties": False}}
    if output:
        made["outputSchema"] = {"type": "object", "properties": {"id": field("string", "Id.")} | output}
    return made


TOOLS = [
    tool(
        "list-members",
        "List members.",
        {},
        {"query": field("string", "Part of name or email.")} | some(MEMBER, "category status"),
    ),
    tool("get-member", "Get a member.", MEMBER_ID, {}, MEMBER),
    tool("create-member", "Register a member.", some(MEMBER, "name email category home_branch"), {}, MEMBER),
    tool("update-member", "Edit a member.", MEMBER_ID, some(MEMBER, "name email category home_branch status"), MEMBER),
    tool("charge-member", "Add a fine or fee to a balance.", MEMBER_ID | AMOUNT, {}, MEMBER),
    tool(
        "search-books",
        "Search the catalogue.",
        {},
        {"query": field("string", "Part of title or author.")} | some(BOOK, "genre branch status"),
    ),
    tool("get-book", "Get a book.", BOOK_ID, {}, BOOK),
    tool(
        "add-book", "Catalogue a book.", some(BOOK, "title author genre year branch shelf replacement_cost"), {}, BOOK
    ),
    tool("update-book", "Edit a book.", BOOK_ID, some(BOOK, "genre branch shelf replacement_cost"), BOOK),
    tool("delete-book", "Delete a book. Not if on loan or held.", BOOK_ID, {}),
    tool("list-loans", "List loans, past and present.", {}, some(LOAN, "member_id book_id status")),
    tool("get-loan", "Get a loan.", LOAN_ID, {}, LOAN),
    tool("check-out", "Lend a book.", MEMBER_ID | BOOK_ID, {"due_on": day("Due; default in 21 days.")}, LOAN),
    tool("check-in", "Return a loan.", LOAN_ID, {}, LOAN),
    tool("renew-loan", "Renew for 21 more days. Max 3 times.", LOAN_ID, {}, LOAN),
    tool("set-due-date", "Change a due date. Not a renewal.", LOAN_ID | some(LOAN, "due_on"), {}, LOAN),
    tool("list-holds", "List holds (reservations).", {}, some(HOLD, "member_id book_id pickup_branch")),
    tool("place-hold", "Reserve a book.", some(HOLD, "member_id book_id pickup_branch"), {}, HOLD),
    tool("update-hold", "Change a hold's member or pickup.", HOLD_ID, some(HOLD, "member_id pickup_branch"), HOLD),
    tool("cancel-hold", "Cancel a hold.", HOLD_ID, {}),
]


def read_day(text: str) -> date:
    if not re.match(DAY, text):
        raise ValueError(f"not DD/MM/YYYY: {text}")
    return date(int(text[6:]), int(text[3:5]), int(text[:2]))


def write_day(when: date) -> str:
    return when.strftime("%d/%m/%Y")


def canonical(name: str, value: Any, schema: Json) -> Any:
    kinds: dict[str, Any] = {"string": str, "integer": int, "number": (int, float)}
    if isinstance(value, bool) or not isinstance(value, kinds[schema["type"]]):
        raise ValueError(f"{name} must be of type {schema['type']}")  # noqa: TRY004
    if not isinstance(value, str):
        if value <= 0:
            raise ValueError(f"{name} must be above 0")
        return round(float(value), 2) if schema["type"] == "number" else value
    value = value.strip()
    if "enum" in schema and value not in schema["enum"]:
        raise ValueError(f"{name} must be one of {', '.join(schema['enum'])}")
    if name == "due_on" and read_day(value) < TODAY:
        raise ValueError("due_on is in the past")
    shape = {"email": r"[^@\s]+@[^@\s]+\.\w+", "shelf": r"[A-Za-z]\d{1,2}", "query": ".*"}.get(name, ".+")
    if not re.fullmatch(shape, value):
        raise ValueError(f"malformed {name}: {value!r}")
    return {"email": value.lower(), "shelf": value.upper()}.get(name, value)


def checked(name: str, args: Json) -> Json:
    schema = next((each["inputSchema"] for each in TOOLS if each["name"] == name), None)
    if schema is None:
        raise ValueError(f"unknown tool: {name}")
    if unknown := sorted(args.keys() - schema["properties"].keys()):
        raise ValueError(f"unknown argument: {', '.join(unknown)}")
    if missing := [key for key in schema["required"] if key not in args]:
        raise ValueError(f"missing argument: {', '.join(missing)}")
    return {key: canonical(key, value, schema["properties"][key]) for key, value in args.items()}


def find(rows: list[Json], key: str) -> Json:
    for row in rows:
        if row["id"] == key:
            return row
    raise ValueError(f"not found: {key}")


def insert(tables: Tables, table: str, fields: Json) -> Json:
    number = max(int(row["id"].split("_")[1]) for row in tables[table]) + 1
    row = {"id": f"{PREFIXES[table]}_{number}"} | fields
    tables[table].append(row)
    return row


def search(rows: list[Json], args: Json, *texts: str) -> list[Json]:
    query = args.pop("query", "").casefold()
    rows = [row for row in rows if all(row[key] == value for key, value in args.items())]
    return [row for row in rows if not query or any(query in row[text].casefold() for text in texts)]


def change_loan(tables: Tables, name: str, loan: Json, args: Json) -> Json:
    if loan["status"] != "open":
        raise ValueError("loan already returned")
    if name == "check-in":
        loan.update(status="returned", returned_on=write_day(TODAY))
        find(tables["books"], loan["book_id"])["status"] = "available"
    elif name == "renew-loan":
        if loan["renewals"] >= 3:
            raise ValueError("renewal limit reached")
        loan.update(due_on=write_day(read_day(loan["due_on"]) + timedelta(21)), renewals=loan["renewals"] + 1)
    else:
        loan["due_on"] = args["due_on"]
    return loan


def call(tables: Tables, name: str, args: Json) -> Any:
    args = checked(name, args)
    named = {key[:-3]: find(tables[f"{key[:-3]}s"], value) for key, value in args.items() if key.endswith("_id")}
    verb, _, noun = name.partition("-")
    today = write_day(TODAY)
    if verb in ("list", "search"):
        return search(tables[noun], args, *(("name", "email") if noun == "members" else ("title", "author")))
    if verb == "get":
        return named[noun]
    if verb == "update":
        named[noun].update({key: value for key, value in args.items() if key != f"{noun}_id"})
        return named[noun]
    if name == "create-member":
        return insert(tables, "members", args | {"status": "active", "joined_on": today, "balance": 0.0})
    if name == "charge-member":
        named["member"]["balance"] = round(named["member"]["balance"] + args["amount"], 2)
        return named["member"]
    if name == "add-book":
        return insert(tables, "books", args | {"status": "available"})
    if name == "cancel-hold":
        tables["holds"].remove(named["hold"])
        return f"Cancelled {args['hold_id']}."
    if "loan" in named:
        return change_loan(tables, name, named["loan"], args)
    book = named["book"]
    if name == "delete-book":
        if book["status"] == "on-loan" or search(tables["holds"], args):
            raise ValueError("book is on loan or held")
        tables["books"].remove(book)
        return f"Deleted {book['id']}."
    if named["member"]["status"] != "active":
        raise ValueError("member is suspended")
    if name == "place-hold":
        if search(tables["holds"], some(args, "member_id book_id")):
            raise ValueError("member already holds this book")
        return insert(tables, "holds", args | {"title": book["title"], "placed_on": today})
    if book["status"] != "available":
        raise ValueError("book is on loan")
    book["status"] = "on-loan"
    dates = {"borrowed_on": today, "due_on": write_day(TODAY + timedelta(21)), "returned_on": None}
    return insert(tables, "loans", dates | args | {"title": book["title"], "renewals": 0, "status": "open"})
