"""A company's vehicle fleet: drivers, vehicles, work orders and pool reservations."""

from datetime import UTC, date, datetime
from typing import Any

Json = dict[str, Any]

NOW = "2026-03-11T08:30:00Z"
KEYS = {"drivers": "id", "vehicles": "id", "workOrders": "id", "reservations": "id"}
TOOLS: list[Json] = []


def field(kind: str, about: str, **more: Any) -> Json:
    return {"type": kind, "description": about, **more}


def text(about: str, choices: str = "") -> Json:
    return field("string", about) | ({"enum": choices.split()} if choices else {})


def obj(properties: Json, required: str = "") -> Json:
    shape = {"type": "object", "properties": properties, "additionalProperties": False}
    return shape | ({"required": required.split()} if required else {})


def nullable(schema: Json) -> Json:
    return schema | {"type": [schema["type"], "null"]}


def part(fields: Json, names: str) -> Json:
    return {name: fields[name] for name in names.split()}


def changes(fields: Json, names: str) -> Json:
    return {"changes": obj(part(fields, names)) | {"description": "The fields to change. Others are kept."}}


def tool(name: str, about: str, inputs: Json, required: str, output: Json) -> None:
    hints = {"readOnlyHint": "List" in name or "Get" in name, "destructiveHint": "Delete" in name or "Cancel" in name}
    schemas = {"inputSchema": obj(inputs, required), "outputSchema": obj(output)}
    TOOLS.append({"name": name, "description": about, **schemas, "annotations": hints})


def listing(name: str, about: str, filters: Json, row: Json) -> None:
    paging = {
        "offset": field("integer", "Number of records to skip.", minimum=0, default=0),
        "limit": field("integer", "Page size.", minimum=1, maximum=100, default=25),
    }
    page = {"items": {"type": "array", "items": obj(row)}, "total": field("integer", "Matches on all pages.")}
    tool(name, about, filters | paging, "", page | paging)


D = {"driverId": text("Driver ID, such as drv_101.")}
V = {"vehicleId": text("Vehicle ID, such as veh_201.")}
W = {"workOrderId": text("Work order ID, such as WO-3001.")}
R = {"reservationId": text("Reservation ID, such as RES-501.")}
STAMP = field("string", "ISO 8601 timestamp.", format="date-time")
DEPOT = text("Home depot.", "Northgate Riverside Airport Eastfield")
CARD = {
    "monthlyLimit": field("number", "Monthly limit in dollars.", minimum=0),
    "frozen": field("boolean", "Blocks use."),
}
DRIVER = {
    "id": D["driverId"],
    "name": text("Full name."),
    "email": text("Work email address."),
    "department": text("Department.", "Sales Delivery Service Facilities Management"),
    "depot": DEPOT,
    "status": text("Whether the person may drive company vehicles.", "active suspended"),
    "license": obj({"number": text("License number."), "expiresOn": field("string", "Expiry date.", format="date")}),
    "fuelCard": obj(CARD) | {"description": "The driver's fuel card."},
}
VEHICLE = {
    "id": V["vehicleId"],
    "name": text("Unit name, such as Van 12."),
    "plate": text("License plate."),
    "type": text("Body type.", "car van truck"),
    "specs": obj({"make": text("Make."), "model": text("Model."), "year": field("integer", "Model year.")}),
    "status": text("Operating status.", "active in_shop out_of_service retired"),
    "depot": DEPOT,
    "pool": field("boolean", "True for shared vehicles, which are reserved instead of assigned."),
    "driverId": nullable(text("ID of the assigned driver, if any.")),
    "odometer": obj({"miles": field("integer", "Latest reading."), "recordedAt": STAMP}),
}
ORDER = {
    "id": W["workOrderId"],
    **V,
    "title": text("Summary of the work."),
    "status": text("Progress of the work.", "draft open in_progress completed"),
    "priority": text("Priority. New work orders default to medium.", "low medium high critical"),
    "vendor": nullable(text("Name of the shop that does the work.")),
    "estimatedCost": nullable(field("number", "Estimate in dollars.", minimum=0)),
    "dueDate": field("string", "Due date, YYYY-MM-DD.", format="date"),
    "createdAt": STAMP,
    "completedAt": nullable(STAMP),
}
BOOKING = {
    "id": R["reservationId"],
    **V,
    **D,
    "purpose": nullable(text("Reason for the trip.")),
    "startsAt": STAMP | {"description": "Pick-up time, ISO 8601. UTC unless it has an offset."},
    "endsAt": STAMP | {"description": "Return time, ISO 8601. UTC unless it has an offset."},
    "status": text("State of the reservation.", "confirmed completed cancelled"),
    "createdAt": STAMP,
}
SEARCHED = {"drivers": "name email", "vehicles": "name plate", "workOrders": "title", "reservations": "purpose"}
SEARCH = {k: {"search": text(f"Text to find in the {v.replace(' ', ' or ')}.")} for k, v in SEARCHED.items()}
RANGE = {
    "startsFrom": STAMP | {"description": "Only those that start at or after this time."},
    "startsBefore": STAMP | {"description": "Only those that start before this time."},
}

listing("driversListDrivers", "List drivers.", SEARCH["drivers"] | part(DRIVER, "department status"), DRIVER)
tool("driversGetDriver", "Get a driver by ID.", D, "driverId", DRIVER)
tool(
    "driversUpdateDriver",
    "Update a driver or their fuel card.",
    D | changes(DRIVER, "department depot status fuelCard"),
    "driverId changes",
    DRIVER,
)
listing("vehiclesListVehicles", "List vehicles.", SEARCH["vehicles"] | part(VEHICLE, "type status depot") | D, VEHICLE)
tool("vehiclesGetVehicle", "Get a vehicle by ID.", V, "vehicleId", VEHICLE)
tool(
    "vehiclesUpdateVehicle",
    "Update a vehicle.",
    V | changes(VEHICLE, "name plate status depot"),
    "vehicleId changes",
    VEHICLE,
)
tool(
    "vehiclesAssignDriver",
    "Assign a vehicle to a driver, replacing any current driver.",
    V | D,
    "vehicleId driverId",
    VEHICLE,
)
tool("vehiclesUnassignDriver", "Remove the assigned driver from a vehicle.", V, "vehicleId", VEHICLE)
tool(
    "vehiclesRecordOdometer",
    "Record a new odometer reading.",
    V | {"miles": field("integer", "The reading in miles. It cannot be below the last one.")},
    "vehicleId miles",
    VEHICLE,
)
listing(
    "workOrdersListWorkOrders",
    "List maintenance work orders.",
    SEARCH["workOrders"] | part(ORDER, "vehicleId status priority"),
    ORDER,
)
tool("workOrdersGetWorkOrder", "Get a work order by ID.", W, "workOrderId", ORDER)
tool(
    "workOrdersCreateWorkOrder",
    "Open a work order for a vehicle.",
    part(ORDER, "vehicleId title dueDate priority vendor estimatedCost"),
    "vehicleId title dueDate",
    ORDER,
)
EDITABLE = ORDER | {"status": text("Progress of the work. Completing has its own operation.", "draft open in_progress")}
tool(
    "workOrdersUpdateWorkOrder",
    "Update a work order that is not completed.",
    W | changes(EDITABLE, "title status priority vendor estimatedCost dueDate"),
    "workOrderId changes",
    ORDER,
)
tool("workOrdersCompleteWorkOrder", "Mark a work order as completed.", W, "workOrderId", ORDER)
tool(
    "workOrdersDeleteWorkOrder",
    "Permanently delete a work order.",
    W,
    "workOrderId",
    part(ORDER, "id") | {"deleted": field("boolean", "Always true.")},
)
listing(
    "reservationsListReservations",
    "List reservations of pool vehicles.",
    SEARCH["reservations"] | part(BOOKING, "vehicleId driverId status") | RANGE,
    BOOKING,
)
tool("reservationsGetReservation", "Get a reservation by ID.", R, "reservationId", BOOKING)
tool(
    "reservationsCreateReservation",
    "Reserve a pool vehicle for a driver.",
    part(BOOKING, "vehicleId driverId startsAt endsAt purpose"),
    "vehicleId driverId startsAt endsAt",
    BOOKING,
)
tool(
    "reservationsUpdateReservation",
    "Update a confirmed reservation.",
    R | changes(BOOKING, "vehicleId driverId startsAt endsAt purpose"),
    "reservationId changes",
    BOOKING,
)
tool("reservationsCancelReservation", "Cancel a confirmed reservation.", R, "reservationId", BOOKING)

TYPES: Json = {"string": str, "integer": (int, float), "number": (int, float), "boolean": bool, "object": dict}
REFERENCES = {table[:-1] + "Id": table for table in KEYS}


def clean(name: str, schema: Json, value: Any) -> Any:
    """Checks a value against its schema, and gives its canonical form."""
    kind = schema["type"]
    if isinstance(kind, list):
        if value is None:
            return None
        kind = kind[0]
    if not isinstance(value, TYPES[kind]) or isinstance(value, bool) != (kind == "boolean"):
        raise ValueError(f"{name} must be of type {kind}")
    if kind == "object":
        if unknown := sorted(value.keys() - schema["properties"].keys()):
            raise ValueError(f"Unknown field in {name}: {unknown[0]}")
        if missing := [key for key in schema.get("required", []) if value.get(key) in (None, "")]:
            raise ValueError(f"{missing[0]} is required")
        return {key: clean(key, schema["properties"][key], each) for key, each in value.items()}
    if kind in ("integer", "number"):
        if not schema.get("minimum", 0) <= value <= schema.get("maximum", 10**7):
            raise ValueError(f"{name} is out of range")
        if kind == "integer" and value != int(value):
            raise ValueError(f"{name} must be a whole number")
        value = round(value, 2)
        return int(value) if value == int(value) else value
    if "enum" in schema and value not in schema["enum"]:
        raise ValueError(f"{name} must be one of {', '.join(schema['enum'])}")
    if schema.get("format") == "date":
        return date.fromisoformat(value).isoformat()
    if schema.get("format") == "date-time":
        at = datetime.fromisoformat(value)
        return at.replace(tzinfo=at.tzinfo or UTC).astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    return value.strip() if kind == "string" else value


def find(tables: Json, table: str, key: str) -> Json:
    for row in tables[table]:
        if row["id"] == key:
            return dict(row)
    raise ValueError(f"No {table[:-1]} with ID {key}")


def matches(table: str, row: Json, name: str, value: Any) -> bool:
    if name == "search":
        return any(value.casefold() in (row[key] or "").casefold() for key in SEARCHED[table].split())
    if name in RANGE:
        return bool(row["startsAt"] >= value) == (name == "startsFrom")
    return bool(row[name] == value)


def check_booking(tables: Json, row: Json) -> None:
    if not find(tables, "vehicles", row["vehicleId"])["pool"]:
        raise ValueError("Only pool vehicles can be reserved")
    if row["endsAt"] <= row["startsAt"]:
        raise ValueError("endsAt must be after startsAt")
    for other in tables["reservations"]:
        rival = other["id"] != row["id"] and other["vehicleId"] == row["vehicleId"] and other["status"] == "confirmed"
        if rival and other["startsAt"] < row["endsAt"] and row["startsAt"] < other["endsAt"]:
            raise ValueError(f"The vehicle is already reserved at that time ({other['id']})")


def create(tables: Json, table: str, args: Json) -> Json:
    prefix, last = max(row["id"] for row in tables[table]).split("-")
    defaults: Json = dict.fromkeys(BOOKING) | {"status": "confirmed"}
    if table == "workOrders":
        defaults = dict.fromkeys(ORDER) | {"status": "open", "priority": "medium"}
    row = defaults | args | {"id": f"{prefix}-{int(last) + 1}", "createdAt": NOW}
    if table == "reservations":
        check_booking(tables, row)
    tables[table].append(row)
    return row


def call(tables: Json, name: str, args: Json) -> Any:
    definition = next((each for each in TOOLS if each["name"] == name), None)
    if definition is None:
        raise ValueError(f"Unknown tool: {name}")
    args = clean("arguments", definition["inputSchema"], args)
    table = next(each for each in KEYS if name.startswith(each))
    verb = name.removeprefix(table)
    for key, value in (args | args.get("changes", {})).items():
        if key in REFERENCES:
            find(tables, REFERENCES[key], value)
    if verb.startswith("List"):
        offset, limit = args.pop("offset", 0), args.pop("limit", 25)
        rows = [row for row in tables[table] if all(matches(table, row, *pair) for pair in args.items())]
        return {"items": rows[offset : offset + limit], "total": len(rows), "offset": offset, "limit": limit}
    if verb.startswith("Create"):
        return create(tables, table, args)
    row = find(tables, table, args[table[:-1] + "Id"])
    if verb.startswith("Get"):
        return row
    if verb.startswith("Delete"):
        tables[table] = [each for each in tables[table] if each["id"] != row["id"]]
        return {"id": row["id"], "deleted": True}
    if row["status"] in ("completed", "cancelled"):
        raise ValueError(f"{row['id']} is already {row['status']}")
    if verb.startswith("Update"):
        if not args["changes"]:
            raise ValueError("changes must have at least one field")
        for key, value in args["changes"].items():
            row[key] = row[key] | value if isinstance(value, dict) else value
        if table == "reservations":
            check_booking(tables, row)
    elif verb == "AssignDriver":
        if row["pool"] or row["status"] == "retired":
            raise ValueError("Pool and retired vehicles cannot be assigned")
        row["driverId"] = args["driverId"]
    elif verb == "UnassignDriver":
        row["driverId"] = None
    elif verb == "RecordOdometer":
        if args["miles"] < row["odometer"]["miles"]:
            raise ValueError(f"The reading is below the last one ({row['odometer']['miles']})")
        row["odometer"] = {"miles": args["miles"], "recordedAt": NOW}
    elif verb == "CompleteWorkOrder":
        row |= {"status": "completed", "completedAt": NOW}
    else:
        row["status"] = "cancelled"
    tables[table] = [row if each["id"] == row["id"] else each for each in tables[table]]
    return row
