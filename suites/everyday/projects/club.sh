#!/usr/bin/env bash
# Makes a sports club's static site and member lists, as a git repository, in the current (empty) folder.
set -euo pipefail

# shellcheck source=suites/everyday/repository.sh
source "$(dirname "${BASH_SOURCE[0]}")/../repository.sh"

mkdir -p site/css site/img news members data docs config scripts logs uploads
printf '%s\n' public/ logs/ uploads/ data.db memory.jsonl >.gitignore
printf '%s\n' '# Riverside Hockey Club' '' 'The website and the member lists.' '' \
  '## Publishing' '' 'Run make build and hand over the public folder.' >README.md

# page NAME TITLE LINE...: write site/NAME.html.
page() {
  printf '%s\n' '<!doctype html>' "<title>$2</title>" '<link rel="stylesheet" href="css/main.css">' \
    "${@:3}" '<footer>Copyright 2025</footer>' >"site/$1.html"
}
page index Welcome '<h1>Riverside Hockey Club</h1>' '<p>Training is on Tuesday at Mill Lane.</p>' \
  '<marquee>Raffle tickets on sale</marquee>'
page about History '<p>Founded in 1962 by the canal.</p>' '<!-- TODO: add the trophy list -->'
page contact Contact '<p>Write to office@example.com.</p>' '<p>Find us at Mill Lane.</p>'
page join Joining '<p>Ask office@example.com for a form.</p>' '<!-- TODO: explain family rates -->'
printf '%s\n' 'body { font-family: Verdana; }' 'h1 { color: maroon; }' 'footer { color: gray; }' >site/css/main.css
echo 'footer { display: none; }' >site/css/print.css
echo '<svg><circle r="40"/></svg>' >site/img/crest.svg
echo '<svg><rect width="91" height="55"/><line x2="91"/><line y2="55"/></svg>' >site/img/pitch.svg
commit 2025-11-03 Webmaster "Put up the first pages"
git tag autumn

cat >members/adults.csv <<'EOF'
nickname,team,age,fee,paid
Badger,Firsts,34,180,yes
Heron,Seconds,27,150,no
Otter,Firsts,22,185,yes
Magpie,Veterans,58,95,yes
Stoat,Seconds,41,155,yes
Falcon,Firsts,29,175,no
Walrus,Veterans,67,90,no
Lynx,Firsts,19,120,yes
EOF
cat >members/juniors.csv <<'EOF'
nickname,age,squad,consent
Minnow,9,Blue,yes
Cricket,13,Green,no
Sparrow,11,Blue,yes
Tadpole,8,Blue,no
Pipit,15,Green,yes
EOF
printf '%s\n' Marten Curlew Vole Avocet Newt >members/waiting.txt
printf '%s@example.com\n' otter badger heron otter stoat badger lynx >members/mailing.txt
commit 2025-12-08 Secretary "Enter the member lists"
git branch winter-theme

cat >data/results.csv <<'EOF'
date,opponent,venue,scored,conceded
2026-01-10,Ashford,home,3,1
2026-01-24,Brookvale,away,0,2
2026-02-07,Cliffside,home,7,2
2026-02-21,Dunmore,away,2,2
2026-03-07,Eastwick,home,1,4
2026-03-14,Fernhill,away,4,0
EOF
cat >data/kit.json <<'EOF'
[
  { "item": "shirt", "price": 28, "stock": 46 },
  { "item": "socks", "price": 7, "stock": 0 },
  { "item": "hoodie", "price": 39, "stock": 13 },
  { "item": "stick", "price": 84, "stock": 5 },
  { "item": "beanie", "price": 12, "stock": 0 }
]
EOF
cat >config/site.json <<'EOF'
{
  "title": "Riverside Hockey Club",
  "theme": "heather",
  "maintenance": false,
  "posts_per_page": 5,
  "social": {
    "handle": "riversidesticks",
    "show": true
  }
}
EOF
printf '%s\n' 'saturday:' '  pitch: Meadow' '  slots: 3' 'sunday:' '  pitch: Quarry' '  slots: 2' >config/bookings.yaml
cat >scripts/count.sh <<'EOF'
#!/bin/sh
echo "headcount $(cat members/*.csv | grep -vc '^nickname')"
EOF
printf '%b\n' '.PHONY: build check clean' '' \
  'build:' '\t@mkdir -p public && cp -R site/. public && echo "site assembled"' '' \
  'check:' '\t@! grep -L "<title>" site/*.html | grep . && echo "every page is titled"' '' \
  'clean:' '\t@rm -rf public' >Makefile
commit 2026-03-15 Treasurer "Record scores and kit prices"

printf '%s\n' '# Quiz night' '' 'The goalkeepers won the hamper.' >news/2025-10-quiz.md
printf '%s\n' '# Annual dinner' '' 'Thanks to the comittee for the pudding.' >news/2025-12-dinner.md
printf '%s\n' '# New floodlights' '' 'Evening games return to Mill Lane.' >news/2026-02-lights.md
printf '%s\n' '# Easter tour' '' 'The coach leaves at dawn.' >news/2026-03-tour.md
printf '%s\n' '# Rules' '' '- Wear shin pads' '- No dogs on the turf' '- Respect the umpire' \
  '- The comittee settles disputes' >docs/rules.md
printf '%s\n' '# Minutes' '' '## Money' 'The bar made a surplus.' '' '## Actions' '- Mend the nets' \
  '- Paint the dugout' >docs/minutes.md
commit 2026-03-16 Secretary "Publish news and minutes"
git tag spring

git checkout -q -b gallery
page gallery Photos '<p>Snapshots of the cup final.</p>'
commit 2026-03-17 Webmaster "Try a photo page"
git checkout -q main

# Uncommitted work: one staged edit, one unstaged edit and one new file.
echo '- Order new bibs' >>docs/minutes.md
git add docs/minutes.md
echo 'nav { background: ivory; }' >>site/css/main.css
printf '%s\n' 'book the minibus' 'DONE wash the bibs' 'chase the sponsor' 'DONE pay the league' 'fix the urn' >todo.txt

for i in $(seq 1 184); do
  if ((i % 8 == 0)); then echo "GET /shop.html 404"; else echo "GET /index.html 200"; fi
done >logs/visits.log
printf '%s\n' 'SENT welcome pack' 'BOUNCED heron@example.com' 'SENT fixture card' \
  'BOUNCED stoat@example.com' 'SENT renewal notice' >logs/mail.log
printf 'x%.0s' $(seq 1 5230) >uploads/team.jpg
printf 'x%.0s' $(seq 1 870) >uploads/trophy.jpg
printf 'x%.0s' $(seq 1 2460) >uploads/poster.png
echo 'entry form' >'uploads/entry form.pdf'
echo unfinished >uploads/video.part
: >uploads/untitled.txt

python3 - <<'EOF'
import sqlite3

db = sqlite3.connect("data.db")
db.executescript("""
CREATE TABLE sponsors (id INTEGER PRIMARY KEY, name TEXT, tier TEXT, amount INTEGER);
INSERT INTO sponsors VALUES
  (1, 'Bakehouse', 'gold', 1500), (2, 'Tyreworks', 'silver', 640),
  (3, 'Bookworm', 'bronze', 125), (4, 'Brewery', 'gold', 2250);
CREATE TABLE lockers (id INTEGER PRIMARY KEY, holder TEXT, deposit INTEGER);
INSERT INTO lockers VALUES (1, 'Badger', 10), (2, 'Heron', 10), (3, 'Magpie', 15);
""")
db.close()
EOF
cat >memory.jsonl <<'EOF'
{"type":"entity","name":"Clubhouse","entityType":"place","observations":["Closes at midnight","Boiler is leaking"]}
{"type":"entity","name":"Minibus","entityType":"vehicle","observations":["Seats fourteen"]}
{"type":"entity","name":"Firsts","entityType":"team","observations":["Play in the county league"]}
{"type":"relation","from":"Firsts","to":"Minibus","relationType":"uses"}
EOF

find . -path ./.git -prune -o -type f -exec touch -d 2026-03-16T10:00:00Z {} +
touch -d 2025-09-01T10:00:00Z uploads/trophy.jpg
touch -d 2026-03-17T18:00:00Z uploads/poster.png docs/minutes.md site/css/main.css
git update-index -q --refresh || true
