"""An online shop's back office: customers, products, orders and discount codes."""

import re
from datetime import UTC, datetime
from typing import Any

Json = dict[str, Any]
Tables = dict[str, list[Json]]

NOW = "2025-10-15T10:00:00Z"
KEYS = {"customers": "id", "products": "id", "orders": "id", "discounts": "id"}
TOOLS: list[Json] = []
S, N, W, B = {"type": "string"}, {"type": "number"}, {"type": "integer"}, {"type": "boolean"}
MAYBE, TIME = {"type": ["string", "null"]}, S | {"format": "date-time"}


def enum(words: str) -> Json:
    return S | {"enum": words.split()}


def obj(**properties: Json) -> Json:
    return {"type": "object", "properties": properties}


def many(items: Json) -> Json:
    return {"type": "array", "items": items}


def say(schema: Json, description: str) -> Json:
    return schema | {"description": description}


def strict(required: str, **properties: Json) -> Json:
    return obj(**properties) | {"required": required.split(), "additionalProperties": False}


def tool(name: str, description: str, output: Json, required: str = "", /, **properties: Json) -> None:
    if name.startswith("list"):
        properties["limit"] = say(W | {"minimum": 1, "maximum": 100, "default": 20}, "Page size")
        properties["cursor"] = say(S, "pageInfo.nextCursor of the previous page")
        output = obj(items=many(output), pageInfo=obj(hasNextPage=B, nextCursor=MAYBE), totalCount=W)
    reads, destroys = name.startswith(("list", "get")), name.startswith(("delete", "cancel", "refund"))
    schemas = {"inputSchema": strict(required, **properties), "outputSchema": output}
    hints = {"readOnlyHint": reads, "destructiveHint": destroys}
    TOOLS.append({"name": name, "description": description, **schemas, "annotations": hints})


TIER = say(enum("BRONZE SILVER GOLD PLATINUM"), "Loyalty tier, from lowest to highest")
CATEGORY = say(enum("KITCHEN TEXTILES LIGHTING GARDEN STATIONERY BATH"), "Catalog category")
LISTING = say(enum("DRAFT ACTIVE ARCHIVED"), "Only ACTIVE products are published in the storefront")
STATUS = say(enum("PENDING PAID SHIPPED DELIVERED CANCELLED"), "PENDING awaits payment; PAID awaits shipment")
METHOD = say(enum("STANDARD EXPRESS OVERNIGHT"), "Shipping method, from slowest to fastest")
CARRIER = say(enum("UPS FEDEX DHL USPS"), "Carrier")
REASON = say(enum("CUSTOMER_REQUEST OUT_OF_STOCK FRAUD DUPLICATE"), "Why the order is cancelled, if known")
STATE = say(enum("ENABLED DISABLED"), "Whether the code is switched on; independent of its end date")
COUNTRY = say(S | {"pattern": "^[A-Za-z]{2}$"}, "Two-letter ISO country code")
ADDRESS = strict("street city country", street=say(S, "Street and number"), city=say(S, "City"), country=COUNTRY)
MONEY, PERSON = obj(amount=N, currency=S), obj(id=S, name=S, email=S)
CUSTOMER = obj(id=S, name=S, email=S, phone=MAYBE, tier=TIER, acceptsMarketing=B, createdAt=TIME)
CUSTOMER["properties"]["stats"] = obj(orderCount=W, totalSpent=N)
CUSTOMER["properties"]["address"] = ADDRESS | {"type": ["object", "null"]}
PRODUCT = obj(id=S, sku=MAYBE, title=S, category=CATEGORY, vendor=MAYBE, status=LISTING, price=MONEY, createdAt=TIME)
PRODUCT["properties"]["inventory"] = obj(available=W, reorderPoint=W)
LINES = many(obj(product=obj(id=S, title=S), quantity=W, unitPrice=N))
ORDER = obj(id=S, status=STATUS, customer=PERSON, lineItems=LINES, total=MONEY, refunded=MONEY, placedAt=TIME)
ORDER["properties"] |= {"tags": many(S), "note": MAYBE, "onHold": B, "cancelReason": MAYBE}
ORDER["properties"]["shipping"] = obj(
    method=METHOD, address=ADDRESS, carrier=MAYBE, trackingNumber=MAYBE, shippedAt=MAYBE
)
DISCOUNT = obj(
    id=S, code=S, percentOff=N, status=STATE, endsAt=MAYBE, usage=obj(count=W, limit={"type": ["integer", "null"]})
)
DISCOUNT["properties"] |= {"customer": PERSON | {"type": ["object", "null"]}, "createdAt": TIME}

CUS, PROD = say(S, "Customer id, e.g. cus_201"), say(S, "Product id, e.g. prod_301")
ORD, DSC = say(S, "Order id, e.g. SO-1001"), say(S, "Discount id, e.g. dsc_401 (not the code)")
CONTACT = {
    "name": say(S, "Full name"),
    "email": say(S | {"format": "email"}, "Email address, unique among customers"),
    "phone": say(S, "Phone number"),
    "tier": TIER,
    "acceptsMarketing": say(B, "Whether the customer is subscribed to marketing email (the newsletter)"),
}
DETAILS = {
    "title": say(S, "Product title"),
    "price": say(N | {"minimum": 0.01}, "Unit price in USD"),
    "category": CATEGORY,
    "vendor": say(S, "Vendor name"),
    "status": LISTING,
}
TERMS = {
    "percentOff": say(N | {"minimum": 1, "maximum": 100}, "Percentage taken off the order"),
    "endsAt": say(TIME, "Last day of validity; a code always runs to the end of that UTC day"),
    "usageLimit": say(W | {"minimum": 1}, "How many times the code may be used in all"),
    "customerId": say(S, "Id of the only customer who may use the code"),
}
ITEM = strict("productId quantity", productId=PROD, quantity=say(W | {"minimum": 1}, "Units"))

CATALOG = {"query": say(S, "Part of a title or SKU"), "category": CATEGORY, "status": LISTING}
PLACED = {"placedFrom": say(TIME, "Placed at or after"), "placedBefore": say(TIME, "Placed before")}
STOCK = {"productId": PROD, "delta": say(W, "Units to add; negative to remove")}
BASKET = {"customerId": CUS, "lineItems": say(many(ITEM), "What is ordered"), "shippingMethod": METHOD}
PARCEL = {"orderId": ORD, "carrier": CARRIER, "trackingNumber": say(S, "Tracking number")}
REFUND = {"orderId": ORD, "amount": say(N | {"minimum": 0.01}, "USD to refund; by default all not yet refunded")}
CODE = say(S, "What shoppers type at checkout")
EDITS = {
    "orderId": ORD,
    "customerId": say(S, "Id of the customer to move the order to"),
    "shippingMethod": METHOD,
    "shippingAddress": say(ADDRESS, "New delivery address"),
    "onHold": say(B, "Put on hold, or release"),
    "note": say(S, "Internal note; replaces the old one"),
    "addTags": say(many(S), "Tags to add"),
    "removeTags": say(many(S), "Tags to remove"),
}

tool("listCustomers", "List or search customers.", CUSTOMER, query=say(S, "Part of a name or email"), tier=TIER)
tool("getCustomer", "Get one customer.", CUSTOMER, "customerId", customerId=CUS)
tool("createCustomer", "Add a customer. By default BRONZE and not subscribed.", CUSTOMER, "name email", **CONTACT)
tool("updateCustomer", "Change the given fields of a customer.", CUSTOMER, "customerId", customerId=CUS, **CONTACT)
tool("listProducts", "List or search the catalog.", PRODUCT, **CATALOG)
tool("getProduct", "Get one product.", PRODUCT, "productId", productId=PROD)
tool("createProduct", "Add a product, with no stock. A DRAFT by default.", PRODUCT, "title price category", **DETAILS)
tool("updateProduct", "Change a product's details, but not its stock.", PRODUCT, "productId", productId=PROD, **DETAILS)
tool("adjustInventory", "Add to or take from a product's available stock.", PRODUCT, "productId delta", **STOCK)
tool("listOrders", "List orders, newest first.", ORDER, customerId=CUS, status=STATUS, **PLACED)
tool("getOrder", "Get one order.", ORDER, "orderId", orderId=ORD)
tool(
    "createOrder", "Place a PENDING order, by default with STANDARD shipping.", ORDER, "customerId lineItems", **BASKET
)
tool("updateOrder", "Edit an order. Shipping and holds change only while PENDING or PAID.", ORDER, "orderId", **EDITS)
tool("shipOrder", "Mark a PAID order that is not on hold as shipped.", ORDER, "orderId carrier", **PARCEL)
tool("cancelOrder", "Cancel a PENDING or PAID order; voids any payment.", ORDER, "orderId", orderId=ORD, reason=REASON)
tool("refundOrder", "Refund a SHIPPED or DELIVERED order, in full or in part.", ORDER, "orderId", **REFUND)
tool("listDiscounts", "List or search discount codes.", DISCOUNT, query=say(S, "Part of a code"), status=STATE)
tool("createDiscount", "Create an enabled discount code.", DISCOUNT, "code percentOff", code=CODE, **TERMS)
tool("updateDiscount", "Edit, enable or disable a code.", DISCOUNT, "discountId", discountId=DSC, status=STATE, **TERMS)
tool("deleteDiscount", "Permanently delete a discount code.", obj(id=S, deleted=B), "discountId", discountId=DSC)


def need(condition: object, message: str) -> None:
    if not condition:
        raise ValueError(message)


def clean(schema: Json, value: Any, name: str) -> Any:
    """Checks a value against its schema, and gives its canonical form."""
    kind = schema["type"]
    types: Json = {"object": dict, "array": list, "string": str, "boolean": bool}
    fits = isinstance(value, types[kind]) if kind in types else type(value) in (int, float)
    need(fits and (kind != "integer" or value == int(value)), f"{name} must be of type {kind}")
    if kind == "object":
        given = {k: v for k, v in value.items() if v is not None}
        need(not (odd := given.keys() - schema["properties"].keys()), f"unknown fields: {sorted(odd)}")
        need(not (absent := set(schema["required"]) - given.keys()), f"missing fields: {sorted(absent)}")
        return {k: clean(schema["properties"][k], v, k) for k, v in given.items()}
    if kind == "array":
        return [clean(schema["items"], each, name) for each in value]
    if kind in ("number", "integer"):
        need(schema.get("minimum", value) <= value <= schema.get("maximum", value), f"{name} is out of range")
        return int(value) if kind == "integer" else round(float(value), 2)
    if kind == "boolean":
        return value
    value = value.strip()
    need(value in schema.get("enum", [value]), f"{name} must be one of {schema.get('enum')}")
    need(re.search(schema.get("pattern", ""), value), f"{name} is malformed")
    need(schema.get("format") != "email" or re.fullmatch(r"[^@\s]+@[^@\s]+\.\w+", value), f"{name} is malformed")
    if schema.get("format") == "date-time":
        at = datetime.fromisoformat(value)
        return (at.astimezone(UTC) if at.tzinfo else at).strftime("%Y-%m-%dT%H:%M:%SZ")
    if name == "phone":
        need(re.fullmatch(r"\+?[\d ().-]{7,}", value), "phone is malformed")
        return re.sub(r"[^\d+]", "", value)
    return value.upper() if name in ("code", "country") else value.lower() if name == "email" else value


def find(tables: Tables, table: str, key: str) -> Json:
    for row in tables[table]:
        if row["id"] == key:
            return row
    raise ValueError(f"{table[:-1]} {key} not found")


def view(tables: Tables, table: str, row: Json) -> Json:
    if table == "customers":
        orders = [o for o in tables["orders"] if o["customerId"] == row["id"]]
        paid = [o for o in orders if o["status"] not in ("PENDING", "CANCELLED")]
        spent = round(sum(o["total"]["amount"] - o["refunded"]["amount"] for o in paid), 2)
        return row | {"stats": {"orderCount": len(orders), "totalSpent": spent}}
    shown = dict(row)
    if "customerId" in shown:
        key = shown.pop("customerId")
        shown["customer"] = key and {k: find(tables, "customers", key)[k] for k in ("id", "name", "email")}
    return shown


def page(tables: Tables, table: str, args: Json) -> Json:
    rows = [
        r
        for r in tables[table]
        if all(r[k] == args[k] for k in ("tier", "category", "status", "customerId") if k in args)
    ]
    if query := args.get("query", "").lower():
        rows = [
            r for r in rows if any(query in (r.get(k) or "").lower() for k in ("name", "email", "title", "sku", "code"))
        ]
    if table == "orders":
        rows = [r for r in rows if args.get("placedFrom", "") <= r["placedAt"] < args.get("placedBefore", "9")]
        rows.sort(key=lambda r: r["placedAt"], reverse=True)
    need(re.fullmatch(r"c_\d+", cursor := args.get("cursor") or "c_0"), "invalid cursor")
    start = int(cursor[2:])
    end = start + args.get("limit", 20)
    info = {"hasNextPage": end < len(rows), "nextCursor": f"c_{end}" if end < len(rows) else None}
    return {"items": [view(tables, table, r) for r in rows[start:end]], "pageInfo": info, "totalCount": len(rows)}


def usd(amount: float) -> Json:
    return {"amount": round(float(amount), 2), "currency": "USD"}


def blank(tables: Tables, table: str, args: Json) -> Json:
    """A new row, with its defaults."""
    last = max(tables[table], key=lambda r: r["id"])["id"]
    row: Json = {"id": re.sub(r"\d+", lambda m: str(int(m[0]) + 1), last)}
    if table == "customers":
        return row | {"phone": None, "tier": "BRONZE", "acceptsMarketing": False, "address": None, "createdAt": NOW}
    if table == "products":
        stock = {"available": 0, "reorderPoint": 0}
        return row | {"sku": None, "vendor": None, "status": "DRAFT", "inventory": stock, "createdAt": NOW}
    if table == "discounts":
        usage = {"count": 0, "limit": None}
        return row | {"status": "ENABLED", "endsAt": None, "usage": usage, "customerId": None, "createdAt": NOW}
    items, lines = args.pop("lineItems"), []
    need(items, "an order needs a line item")
    for key in sorted({item["productId"] for item in items}):
        product = find(tables, "products", key)
        need(product["status"] == "ACTIVE", f"{key} is not for sale")
        quantity = sum(item["quantity"] for item in items if item["productId"] == key)
        lines.append(
            {
                "product": {"id": key, "title": product["title"]},
                "quantity": quantity,
                "unitPrice": product["price"]["amount"],
            }
        )
    need(address := find(tables, "customers", args["customerId"])["address"], "the customer has no address")
    total = usd(sum(line["quantity"] * line["unitPrice"] for line in lines))
    row |= {"status": "PENDING", "lineItems": lines, "total": total, "refunded": usd(0), "placedAt": NOW}
    row["shipping"] = {
        "method": "STANDARD",
        "address": address,
        "carrier": None,
        "trackingNumber": None,
        "shippedAt": None,
    }
    return row | {"tags": [], "note": None, "onHold": False, "cancelReason": None}


def edit(tables: Tables, table: str, row: Json, args: Json) -> None:
    if args.keys() & {"shippingMethod", "shippingAddress", "onHold"}:
        need(row["status"] in ("PENDING", "PAID"), f"the order is {row['status']}")
    for key in args.keys() & {"email", "code"}:
        need(all(r is row or r[key] != args[key] for r in tables[table]), f"that {key} is taken")
    for key in args.keys() & {"name", "title", "code"}:
        need(args[key], f"{key} must not be blank")
    for key, value in args.items():
        if key in ("shippingMethod", "shippingAddress"):
            row["shipping"][key.removeprefix("shipping").lower()] = value
        elif key in ("addTags", "removeTags"):
            tags, given = set(row["tags"]), {tag.lower() for tag in value}
            row["tags"] = sorted(tags | given if key == "addTags" else tags - given)
        elif key == "usageLimit":
            row["usage"]["limit"] = value
        elif key == "endsAt":
            row[key] = value[:10] + "T23:59:59Z"
        else:
            row[key] = usd(value) if key == "price" else value


def call(tables: Tables, name: str, args: Json) -> Any:
    need(known := [t for t in TOOLS if t["name"] == name], f"unknown tool {name}")
    args = clean(known[0]["inputSchema"], args, "arguments")
    verb, noun = re.sub("([A-Z])", r" \1", name).lower().split()
    noun = "product" if noun == "inventory" else noun.removesuffix("s")
    table = noun + "s"
    if "customerId" in args:
        find(tables, "customers", args["customerId"])
    if verb == "list":
        return page(tables, table, args)
    row = blank(tables, table, args) if verb == "create" else find(tables, table, args.pop(noun + "Id"))
    if verb in ("create", "update"):
        edit(tables, table, row, args)
    if verb == "create":
        tables[table].append(row)
    elif verb == "delete":
        tables[table].remove(row)
        return {"id": row["id"], "deleted": True}
    elif verb == "adjust":
        need(row["inventory"]["available"] + args["delta"] >= 0, "stock cannot go below zero")
        row["inventory"]["available"] += args["delta"]
    elif verb == "ship":
        need(row["status"] == "PAID" and not row["onHold"], "only PAID orders that are not on hold can ship")
        row["status"] = "SHIPPED"
        row["shipping"] |= {"carrier": args["carrier"], "trackingNumber": args.get("trackingNumber"), "shippedAt": NOW}
    elif verb == "cancel":
        need(row["status"] in ("PENDING", "PAID"), f"the order is {row['status']}")
        row |= {"status": "CANCELLED", "cancelReason": args.get("reason")}
    elif verb == "refund":
        need(row["status"] in ("SHIPPED", "DELIVERED"), f"the order is {row['status']}")
        left = round(row["total"]["amount"] - row["refunded"]["amount"], 2)
        need(0 < args.get("amount", left) <= left, f"{left} is left to refund")
        row["refunded"] = usd(row["refunded"]["amount"] + args.get("amount", left))
    return view(tables, table, row)
