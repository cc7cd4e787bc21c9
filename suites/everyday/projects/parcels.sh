#!/usr/bin/env bash
# Makes a small Go service that tracks parcels, as a git repository, in the current (empty) folder.
set -euo pipefail

# shellcheck source=suites/everyday/repository.sh
source "$(dirname "${BASH_SOURCE[0]}")/../repository.sh"

mkdir -p cmd/parceld internal/track internal/label scripts docs config data logs spool cache
printf '%s\n' out/ logs/ spool/ cache/ data.db memory.jsonl >.gitignore
printf '%s\n' 'module example.com/parcels' '' 'go 1.22' >go.mod
echo 0.9.4 >VERSION
printf '%b\n' '.PHONY: test lint report clean' '' \
  'test:' '\t@sh scripts/selftest.sh' '' \
  'lint:' '\t@grep -q ^module go.mod && echo "style is tidy"' '' \
  'report:' '\t@mkdir -p out && grep -c delivered data/parcels.csv >out/report.txt' '' \
  'clean:' '\t@rm -rf out cache' >Makefile
cat >README.md <<'EOF'
# Parcels

Follows each parcel from depot to doorstep.

## Running

Start parceld and give it a delivery adress.

## Contact

Write to dispatch@example.com.
EOF
cat >cmd/parceld/main.go <<'EOF'
package main

import "fmt"

func main() {
	// TODO: read the listen flag
	fmt.Println("parceld is up")
}
EOF
cat >internal/track/track.go <<'EOF'
package track

const MaxHops = 12

// TODO: handle customs holds
func NextStop(route []string, at int) string {
	if at >= MaxHops {
		return ""
	}
	return route[at+1]
}
EOF
cat >internal/track/eta.go <<'EOF'
package track

// FIXME: weekends are ignored
func EstimateDays(km int) int {
	return km/400 + 1
}
EOF
cat >internal/label/label.go <<'EOF'
package label

func Barcode(id string) string {
	return "*" + id + "*"
}
EOF
commit 2026-02-02 Developer "Lay out the service"
git branch old-scanner

cat >internal/track/track_test.go <<'EOF'
package track

import "testing"

func TestRoute(t *testing.T) {
	if NextStop([]string{"a", "b"}, 0) != "b" {
		t.Fail()
	}
}
EOF
printf '%s\n' '#!/bin/sh' 'test -s data/parcels.csv && echo "selftest passed"' >scripts/selftest.sh
printf '%s\n' '#!/bin/sh' 'grep -c in_transit data/parcels.csv | sed "s/$/ still on the road/"' >scripts/backlog.sh
chmod +x scripts/*.sh
commit 2026-02-11 Tester "Cover routing with checks"
git tag v0.8.0

cat >config/service.json <<'EOF'
{
  "port": 7420,
  "verbose": true,
  "retries": 3,
  "queue": {
    "name": "scan-events",
    "workers": 6
  }
}
EOF
cat >config/alerts.yaml <<'EOF'
late:
  channel: dispatch-room
  hours: 36
missing:
  channel: claims-desk
  hours: 96
EOF
cat >config/rates.toml <<'EOF'
[domestic]
base = 4.35
max_kg = 31

[overseas]
base = 18.65
max_kg = 23
EOF
printf '%s\n' LOG_LEVEL=info DEPOT_CODE=HAM7 SCAN_TIMEOUT=45 >config/sample.env
cat >data/parcels.csv <<'EOF'
id,carrier,city,status,weight,cost
P201,Swiftbox,Oslo,delivered,2.5,14
P202,Mulepost,Porto,in_transit,11,38
P203,Swiftbox,Ghent,delivered,0.4,6
P204,Kitefreight,Oslo,lost,7,52
P205,Mulepost,Turin,delivered,28.5,117
P206,Swiftbox,Porto,returned,3,21
P207,Kitefreight,Ghent,in_transit,19,143
P208,Swiftbox,Oslo,in_transit,1.2,9
P209,Mulepost,Oslo,delivered,9,33
P210,Swiftbox,Turin,lost,5,27
P211,Kitefreight,Porto,delivered,22,96
P212,Swiftbox,Oslo,delivered,4,17
EOF
cat >data/depots.json <<'EOF'
[
  { "name": "Hamburg", "country": "DE", "capacity": 5200, "open": true },
  { "name": "Leipzig", "country": "DE", "capacity": 1750, "open": false },
  { "name": "Lille", "country": "FR", "capacity": 940, "open": true },
  { "name": "Bilbao", "country": "ES", "capacity": 2600, "open": true },
  { "name": "Nantes", "country": "FR", "capacity": 3100, "open": false }
]
EOF
printf '%s\n' NW3 EC1 SE9 EC1 BR2 NW3 KT5 >data/postcodes.txt
commit 2026-02-24 Maintainer "Import depots and tariffs"

cat >docs/api.md <<'EOF'
# API

GET /parcels lists every shipment.
POST /scan records a barcode.
DELETE /hold releases a shipment.

Served at localhost:7420.
EOF
printf '%s\n' '# Runbook' '' '- drain the queue' '- restart parceld' '- page the duty desk' >docs/runbook.md
printf '%s\n' '# Returns' '' 'Print the return adress on the box.' 'TODO: describe refunds' >docs/returns.md
printf '%s\n' 'DRAFT' 'Pricing by volume, not by mass.' >docs/pricing-draft.txt
commit 2026-03-05 Writer "Document the endpoints"
git tag v0.9.0

git checkout -q -b feature/lockers
printf '%s\n' 'package track' '' 'const LockerSlots = 48' >internal/track/lockers.go
commit 2026-03-09 Developer "Sketch pickup lockers"
git checkout -q -b fix/barcode main
echo '// Check digits follow modulo 43.' >>internal/label/label.go
commit 2026-03-10 Tester "Explain check digits"
git checkout -q main
printf '%s\n' '# Changelog' '' '## 0.9.4' '- Quicker scans' >CHANGELOG.md
commit 2026-03-16 Maintainer "Begin release notes"

# Uncommitted work: one staged edit, two unstaged edits and one new file.
echo 'Rate limit: sixty calls a minute.' >>docs/api.md
git add docs/api.md
echo '// ferry crossings take longer' >>internal/track/eta.go
echo '- write the postmortem' >>docs/runbook.md
printf '%s\n' 'order label rolls' 'ring the customs broker' 'service the forklift' 'renew van insurance' >todo.txt

cat >logs/service.log <<'EOF'
06:00:02 INFO listening
06:14:40 WARN scanner battery low
06:31:19 ERROR printer jammed
07:02:55 INFO manifest loaded
07:26:08 ERROR unknown postcode
07:45:31 WARN van running late
08:12:47 INFO route planned
08:39:23 ERROR geocoder timeout
08:58:36 INFO shift ended
EOF
for i in $(seq 1 263); do
  if ((i % 7 == 0)); then echo "belt-b REJECT"; else echo "belt-a OK"; fi
done >logs/scans.log
echo 'January archive' >logs/old.log
: >logs/audit.log
for id in P201 P202 P207; do echo "label for $id" >"spool/$id.zpl"; done
echo half >spool/batch.tmp
echo retry >spool/retry.tmp
echo 'Oslo Ghent' >cache/routes.idx

python3 - <<'EOF'
import sqlite3

db = sqlite3.connect("data.db")
db.executescript("""
CREATE TABLE vans (id INTEGER PRIMARY KEY, plate TEXT, depot TEXT, mileage INTEGER);
INSERT INTO vans VALUES
  (1, 'VX-11', 'Hamburg', 84200), (2, 'VX-27', 'Lille', 9300),
  (3, 'VX-35', 'Hamburg', 151700), (4, 'VX-48', 'Bilbao', 46800);
CREATE TABLE claims (id INTEGER PRIMARY KEY, reason TEXT, status TEXT, amount INTEGER);
INSERT INTO claims VALUES
  (1, 'crushed', 'open', 130), (2, 'soaked', 'paid', 45),
  (3, 'stolen', 'open', 287), (4, 'scuffed', 'rejected', 12);
""")
db.close()
EOF
cat >memory.jsonl <<'EOF'
{"type":"entity","name":"Swiftbox","entityType":"carrier","observations":["Collects at noon","Refuses batteries"]}
{"type":"entity","name":"Mulepost","entityType":"carrier","observations":["Contract ends in August"]}
{"type":"entity","name":"Hamburg","entityType":"depot","observations":["Has a cold room"]}
{"type":"relation","from":"Swiftbox","to":"Hamburg","relationType":"serves"}
EOF

find . -path ./.git -prune -o -type f -exec touch -d 2026-03-16T10:00:00Z {} +
touch -d 2026-01-09T10:00:00Z logs/old.log
touch -d 2026-03-17T08:00:00Z internal/track/eta.go docs/api.md
touch -d 2026-03-18T09:00:00Z docs/runbook.md logs/service.log
git update-index -q --refresh || true
