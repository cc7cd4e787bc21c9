#!/usr/bin/env bash
# Makes a small Node recipe app, as a git repository, in the current (empty) folder.
set -euo pipefail

# shellcheck source=suites/everyday/repository.sh
source "$(dirname "${BASH_SOURCE[0]}")/../repository.sh"

mkdir -p src test scripts docs config data cards logs cache
printf '%s\n' node_modules/ out/ logs/ cache/ data.db memory.jsonl >.gitignore
cat >package.json <<'EOF'
{
  "name": "larder",
  "version": "0.8.4",
  "license": "ISC",
  "main": "src/index.js",
  "scripts": {
    "test": "node test/scale.test.js && node test/units.test.js",
    "build": "node scripts/build.js",
    "validate": "node scripts/validate.js"
  }
}
EOF
cat >README.md <<'EOF'
# Larder

Keeps recipes and scales them to any table.

## Usage

Put each ingrediant on its own line.

## Limits

Metric units only.
EOF
cat >src/index.js <<'EOF'
const { scaleRecipe } = require("./scale");
const { toGrams } = require("./units");

console.log("larder ready");
module.exports = { scaleRecipe, toGrams };
EOF
cat >src/scale.js <<'EOF'
const MAX_SERVINGS = 24;

// TODO: round eggs to whole numbers
function scaleRecipe(amounts, from, to) {
  if (to > MAX_SERVINGS) throw new Error("too many guests");
  return amounts.map((amount) => (amount * to) / from);
}

module.exports = { scaleRecipe };
EOF
cat >src/units.js <<'EOF'
const GRAMS = { g: 1, kg: 1000, tbsp: 15 };

// FIXME: spoons depend on density
function toGrams(amount, unit) {
  return amount * GRAMS[unit];
}

module.exports = { toGrams };
EOF
commit 2026-01-12 Developer "Lay out the app"

cat >test/scale.test.js <<'EOF'
const assert = require("node:assert");
const { scaleRecipe } = require("../src/scale");

// TODO: cover zero guests
assert.deepEqual(scaleRecipe([100], 2, 4), [200]);
process.stdout.write("scaling holds\n");
EOF
cat >test/units.test.js <<'EOF'
const assert = require("node:assert");
const { toGrams } = require("../src/units");

assert.equal(toGrams(2, "kg"), 2000);
process.stdout.write("conversions hold\n");
EOF
cat >scripts/build.js <<'EOF'
const fs = require("node:fs");

const cards = fs.readdirSync("cards").map((f) => fs.readFileSync(`cards/${f}`, "utf8"));
fs.mkdirSync("out", { recursive: true });
fs.writeFileSync("out/cookbook.md", cards.join("\n"));
process.stdout.write("cookbook bound\n");
EOF
cat >scripts/validate.js <<'EOF'
const assert = require("node:assert");

for (const recipe of require("../data/recipes.json")) assert(recipe.minutes > 0);
process.stdout.write("every entry is sound\n");
EOF
commit 2026-02-03 Tester "Cover scaling and conversions"
git tag v0.7.0
git branch old-layout

cat >config/settings.json <<'EOF'
{
  "port": 7420,
  "theme": "paprika",
  "showCalories": false,
  "search": {
    "maxResults": 35,
    "language": "en-GB"
  }
}
EOF
cat >config/ovens.yaml <<'EOF'
home:
  fuel: electric
  max_temp: 245
bakery:
  fuel: wood
  max_temp: 410
EOF
cat >config/print.toml <<'EOF'
[page]
paper = "A5"
margin = 18

[text]
font = "Garamond"
size = 11
EOF
cat >data/recipes.json <<'EOF'
[
  { "title": "Dal", "cuisine": "indian", "minutes": 40, "rating": 4.6, "vegan": true },
  { "title": "Lasagne", "cuisine": "italian", "minutes": 95, "rating": 4.4, "vegan": false },
  { "title": "Guacamole", "cuisine": "mexican", "minutes": 10, "rating": 4.1, "vegan": true },
  { "title": "Risotto", "cuisine": "italian", "minutes": 35, "rating": 3.8, "vegan": false },
  { "title": "Ramen", "cuisine": "japanese", "minutes": 180, "rating": 4.7, "vegan": false },
  { "title": "Bruschetta", "cuisine": "italian", "minutes": 15, "rating": 3.5, "vegan": true },
  { "title": "Biryani", "cuisine": "indian", "minutes": 75, "rating": 4.9, "vegan": false }
]
EOF
cat >data/pantry.csv <<'EOF'
item,shelf,grams,price
flour,baking,2500,1.8
sugar,baking,900,2.1
cocoa,baking,0,4.6
saffron,spices,3,12.5
cumin,spices,85,2.9
nutmeg,spices,0,3.4
lentils,grains,1340,3.1
rice,grains,4200,5.2
barley,grains,610,1.3
EOF
cat >data/purchases.csv <<'EOF'
date,shop,item,cost
2026-02-02,Greengate,leeks,14
2026-02-06,Millhouse,rye,37
2026-02-11,Harbour,mussels,58
2026-02-17,Greengate,plums,23
2026-02-24,Millhouse,yeast,6
2026-03-02,Greengate,kale,11
2026-03-05,Harbour,turbot,149
2026-03-09,Greengate,quince,19
2026-03-13,Millhouse,spelt,44
2026-03-16,Greengate,fennel,8
EOF
printf '%s\n' '# Pancakes' '' '- 200 g flour' '- 2 eggs' '- 30 g butter' '' 'Fry until golden.' >cards/pancakes.md
printf '%s\n' '# Soup' '' '- 3 leeks' '- 20 g butter' '- 1 l stock' '' 'Simmer for half an hour.' >cards/soup.md
printf '%s\n' '# Salad' '' '- 1 cucumber' '- 4 radishes' '' 'Toss and chill.' >cards/salad.md
printf '%s\n' '# Flatbread' '' '- 300 g flour' '- 180 ml water' '- 5 g salt' '- 10 ml oil' '' \
  'Knead for ten minutes.' 'Rest under a damp towel.' 'Bake on a hot stone.' >cards/flatbread.md
commit 2026-02-20 Editor "Import the first cards and data"

cat >src/shopping.js <<'EOF'
// TODO: group by aisle
function buildList(needed, stocked) {
  console.log("comparing shelves");
  return needed.filter((item) => !stocked.includes(item));
}

module.exports = { buildList };
EOF
printf '%s\n' '# Guide' '' 'Weigh every ingrediant first.' 'The app listens on port 7420.' 'Cards print two to a sheet.' >docs/guide.md
printf '%s\n' '# Ideas' '' '- meal planner' '- wine pairing' '- voice timer' >docs/ideas.md
printf '%s\n' '# Allergens' '' 'Label nuts, gluten and sesame.' >docs/allergens.md
commit 2026-03-09 Developer "Generate grocery lists"
git tag v0.8.0

git checkout -q -b feature/timers
echo 'exports.toSeconds = (minutes) => minutes * 60;' >src/timer.js
commit 2026-03-12 Developer "Sketch a countdown"
git checkout -q -b fix/ounces main
echo 'exports.OUNCE = 28.35;' >src/imperial.js
commit 2026-03-13 Tester "Define imperial weights"
git checkout -q main
printf '%s\n' '# Changelog' '' '## 0.8.4' '- Quicker lookups' >CHANGELOG.md
commit 2026-03-17 Maintainer "Begin release notes"

# Uncommitted work: one staged edit, two unstaged edits and one new file.
echo 'Celery counts too.' >>docs/allergens.md
git add docs/allergens.md
echo '// halving experiment' >>src/scale.js
echo '- leftovers finder' >>docs/ideas.md
printf '%s\n' 'sharpen knives' 'descale kettle' 'buy vanilla' 'defrost freezer' 'label jars' >todo.txt

cat >logs/app.log <<'EOF'
07:00:02 INFO started
07:04:19 WARN thumbnail missing
07:11:45 ERROR unknown unit pinch
07:12:03 INFO index rebuilt
07:26:38 ERROR printer jammed
07:40:51 WARN slow lookup
07:52:27 ERROR export aborted
07:59:14 INFO going idle
EOF
for i in $(seq 1 163); do
  if ((i % 7 == 0)); then echo "GET /cards/trifle 404"; else echo "GET /cards/soup 200"; fi
done >logs/access.log
: >logs/import.log
echo 'stale thumbnails' >cache/thumbs.tmp
echo 'stale queries' >cache/queries.tmp
echo 'pinned favourites' >cache/pinned.tmp
echo '{}' >cache/manifest.json

python3 - <<'EOF'
import sqlite3

db = sqlite3.connect("data.db")
db.executescript("""
CREATE TABLE meals (id INTEGER PRIMARY KEY, dish TEXT, day TEXT, guests INTEGER);
INSERT INTO meals VALUES
  (1, 'Goulash', 'Monday', 6), (2, 'Paella', 'Friday', 17),
  (3, 'Quiche', 'Friday', 3), (4, 'Tagine', 'Sunday', 11);
CREATE TABLE suppliers (id INTEGER PRIMARY KEY, name TEXT, town TEXT, active INTEGER);
INSERT INTO suppliers VALUES
  (1, 'Oakfarm', 'Ludlow', 1), (2, 'Saltworks', 'Maldon', 1), (3, 'Beehive', 'Ludlow', 0);
""")
db.close()
EOF
cat >memory.jsonl <<'EOF'
{"type":"entity","name":"Sourdough","entityType":"starter","observations":["Fed every Tuesday","Lives in the cellar"]}
{"type":"entity","name":"Cookbook","entityType":"project","observations":["Due in November"]}
{"type":"entity","name":"Printshop","entityType":"vendor","observations":["Needs three weeks of notice"]}
{"type":"relation","from":"Cookbook","to":"Printshop","relationType":"uses"}
EOF

find . -path ./.git -prune -o -type f -exec touch -d 2026-03-10T10:00:00Z {} +
touch -d 2025-11-04T10:00:00Z logs/import.log
touch -d 2026-03-17T12:00:00Z logs/app.log src/scale.js
touch -d 2026-03-18T08:00:00Z docs/ideas.md
git update-index -q --refresh || true
