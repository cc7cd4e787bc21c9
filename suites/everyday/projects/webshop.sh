#!/usr/bin/env bash
# Makes a small Node shop, as a git repository, in the current (empty) folder.
set -euo pipefail

# shellcheck source=suites/everyday/repository.sh
source "$(dirname "${BASH_SOURCE[0]}")/../repository.sh"

mkdir -p src/lib test scripts docs config data logs tmp
printf '%s\n' node_modules/ dist/ logs/ tmp/ data.db memory.jsonl >.gitignore
cat >package.json <<'EOF'
{
  "name": "webshop",
  "version": "2.7.3",
  "license": "MIT",
  "main": "src/server.js",
  "scripts": {
    "test": "node test/cart.test.js && node test/money.test.js",
    "lint": "node scripts/lint.js",
    "build": "node scripts/build.js"
  },
  "dependencies": {
    "express": "4.19.2",
    "pino": "9.1.0"
  },
  "devDependencies": {
    "prettier": "3.3.2"
  }
}
EOF
cat >README.md <<'EOF'
# Webshop

A tiny storefront for kitchen goods.

## Setup

Copy .env.example to .env and fill in the blanks.

## Support

Customers recieve a reply within two days.
EOF
printf '%s\n' SHOP_HOST=localhost MAIL_FROM=shop@example.com CACHE_TTL=450 >.env.example
cat >src/server.js <<'EOF'
const http = require("node:http");
const { cartTotal } = require("./cart");
const config = require("../config/app.json");

function createApp() {
  return http.createServer((req, res) => {
    console.log("incoming", req.url);
    res.end(String(cartTotal([])));
  });
}

module.exports = { createApp, config };
EOF
cat >src/cart.js <<'EOF'
const MAX_ITEMS = 50;

// TODO: merge duplicate rows
function cartTotal(items) {
  if (items.length > MAX_ITEMS) throw new Error("cart is full");
  return items.reduce((sum, item) => sum + item.cents * item.qty, 0);
}

module.exports = { cartTotal };
EOF
cat >src/lib/money.js <<'EOF'
function formatPrice(cents) {
  return (cents / 100).toFixed(2);
}

module.exports = { formatPrice };
EOF
cat >src/lib/legacy.js <<'EOF'
// FIXME: drop the voucher shim
exports.voucher = (code) => code.trim().toUpperCase();
EOF
commit 2024-03-01 Developer "Scaffold the storefront"

cat >test/cart.test.js <<'EOF'
const assert = require("node:assert");
const { cartTotal } = require("../src/cart");

// TODO: cover the empty basket
assert.equal(cartTotal([{ cents: 250, qty: 2 }]), 500);
console.log("cart checks passed");
EOF
cat >test/money.test.js <<'EOF'
const assert = require("node:assert");
const { formatPrice } = require("../src/lib/money");

assert.equal(formatPrice(1250), "12.50");
console.log("money checks passed");
EOF
cat >scripts/lint.js <<'EOF'
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");

for (const file of fs.readdirSync("src").filter((f) => f.endsWith(".js"))) {
  execFileSync(process.execPath, ["--check", `src/${file}`]);
}
process.stdout.write("lint is spotless\n");
EOF
cat >scripts/build.js <<'EOF'
const fs = require("node:fs");

const parts = ["src/cart.js", "src/lib/money.js"].map((f) => fs.readFileSync(f, "utf8"));
fs.mkdirSync("dist", { recursive: true });
fs.writeFileSync("dist/bundle.js", parts.join("\n"));
process.stdout.write("bundle written\n");
EOF
commit 2024-03-04 Tester "Add smoke tests and tooling"
git tag v2.6.0
git branch old-banner

cat >config/app.json <<'EOF'
{
  "port": 4310,
  "debug": true,
  "currency": "EUR",
  "database": {
    "host": "db.example.com",
    "port": 5433
  }
}
EOF
cat >config/deploy.yaml <<'EOF'
staging:
  region: eu-north-1
  replicas: 2
production:
  region: us-west-2
  replicas: 14
EOF
cat >config/shipping.toml <<'EOF'
[standard]
carrier = "Snailpost"
fee = 4.95

[priority]
carrier = "Rocketmail"
fee = 17.25
EOF
cat >data/products.csv <<'EOF'
sku,name,category,price,stock
K1,Kettle,appliance,39.5,12
K2,Toaster,appliance,54,0
K3,Whisk,utensil,6.25,140
K4,Ladle,utensil,8.75,63
K5,Skillet,cookware,72,4
K6,Blender,appliance,119,27
K7,Colander,cookware,15.5,0
EOF
cat >data/orders.csv <<'EOF'
id,customer,country,status,total
A101,Acorn,DE,paid,120
A102,Birch,FR,refunded,45
A103,Cedar,DE,paid,310
A104,Acorn,DE,pending,88
A105,Dogwood,NL,paid,19
A106,Elmwood,FR,paid,204
A107,Birch,FR,pending,61
A108,Cedar,DE,refunded,27
A109,Acorn,DE,paid,73
A110,Dogwood,NL,paid,9
A111,Elmwood,FR,paid,16
EOF
commit 2024-03-11 Maintainer "Import catalogue and settings"

cat >src/checkout.js <<'EOF'
const { cartTotal } = require("./cart");
const { formatPrice } = require("./lib/money");

// TODO: retry declined cards
function checkout(items) {
  console.log("charging card");
  return formatPrice(cartTotal(items));
}

module.exports = { checkout };
EOF
cat >docs/api.md <<'EOF'
# API

GET /products lists the catalogue.
POST /basket adds an item.
POST /pay takes the payment.

Base address: http://localhost:4310
EOF
printf '%s\n' '# FAQ' '' 'When do I recieve my parcel? In five days.' 'TODO: explain returns' >docs/faq.md
printf '%s\n' '# Roadmap' '' '- wishlists' '- dark mode' '- loyalty points' >docs/roadmap.md
commit 2024-03-18 Developer "Wire up payments"
git tag v2.7.0

git checkout -q -b feature/coupons
echo 'exports.discount = (cents) => Math.round(cents * 0.9);' >src/coupons.js
commit 2024-03-20 Developer "Prototype discount codes"
git checkout -q main
printf '%s\n' '# Changelog' '' '## 2.7.3' '- Faster basket page' >CHANGELOG.md
commit 2024-03-25 Maintainer "Start release history"

# Uncommitted work: two edits and one new file.
echo '// rounding experiment' >>src/cart.js
echo '- gift wrapping' >>docs/roadmap.md
printf '%s\n' 'call the courier' 'renew the domain' 'order more boxes' >notes.txt

cat >logs/app.log <<'EOF'
09:00:01 INFO booted
09:02:10 WARN slow query on catalogue
09:05:44 ERROR gateway timeout
09:06:02 INFO cache warmed
09:15:30 ERROR card declined
09:21:09 WARN disk nearly full
09:33:57 ERROR mailer unreachable
09:48:18 INFO shutdown requested
EOF
for i in $(seq 1 137); do
  if ((i % 6 == 0)); then echo "GET /missing 404"; else echo "GET /products 200"; fi
done >logs/access.log
: >logs/worker.log
echo stale >tmp/session.tmp
echo partial >tmp/upload.tmp
echo 'supplier phone list' >tmp/keep.txt

python3 - <<'EOF'
import sqlite3

db = sqlite3.connect("data.db")
db.executescript("""
CREATE TABLE subscribers (id INTEGER PRIMARY KEY, email TEXT, city TEXT, points INTEGER);
INSERT INTO subscribers VALUES
  (1, 'fern@example.com', 'Berlin', 340), (2, 'moss@example.com', 'Lyon', 85),
  (3, 'reed@example.com', 'Berlin', 912), (4, 'sage@example.com', 'Utrecht', 20);
CREATE TABLE reviews (id INTEGER PRIMARY KEY, product TEXT, stars INTEGER, body TEXT);
INSERT INTO reviews VALUES
  (1, 'Kettle', 5, 'boils fast'), (2, 'Toaster', 1, 'burns everything'),
  (3, 'Whisk', 4, 'sturdy handle'), (4, 'Blender', 2, 'very loud');
""")
db.close()
EOF
cat >memory.jsonl <<'EOF'
{"type":"entity","name":"Paygate","entityType":"service","observations":["Settles on Thursdays","Sandbox resets nightly"]}
{"type":"entity","name":"Storefront","entityType":"project","observations":["Launches in October"]}
{"type":"entity","name":"Warehouse","entityType":"place","observations":["Located in Rotterdam"]}
{"type":"relation","from":"Storefront","to":"Paygate","relationType":"uses"}
EOF

find . -path ./.git -prune -o -type f -exec touch -d 2024-03-26T10:00:00Z {} +
touch -d 2024-01-05T10:00:00Z logs/worker.log
touch -d 2024-03-27T10:00:00Z logs/app.log src/cart.js
touch -d 2024-03-28T10:00:00Z docs/roadmap.md
git update-index -q --refresh || true
