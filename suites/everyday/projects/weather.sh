#!/usr/bin/env bash
set -euo pipefail
# Makes "skycast", a small C weather tool, in the current (empty) folder.
# Its Makefile only runs shell scripts, so no compiler is needed.

put() {
  mkdir -p "$(dirname "$1")"
  cat >"$1"
}

# commit DATE ROLE MESSAGE
commit() {
  git add -A
  GIT_AUTHOR_NAME="$2" GIT_AUTHOR_EMAIL="${2,,}@example.com" \
    GIT_COMMITTER_NAME="$2" GIT_COMMITTER_EMAIL="${2,,}@example.com" \
    GIT_AUTHOR_DATE="$1T10:00:00Z" GIT_COMMITTER_DATE="$1T10:00:00Z" \
    git commit -q -m "$3"
}

git init -q -b main
git config user.name "Developer"
git config user.email "developer@example.com"
git config commit.gpgsign false
git config tag.gpgsign false

put README.md <<'EOF'
# skycast

Prints the forecast for a weather station in your terminal.

## Usage

    skycast --station OSL

Run `make test` before you recieve a review.
EOF
put VERSION <<'EOF'
0.7.3
EOF
put .gitignore <<'EOF'
build/
*.tmp
EOF
printf '%s\n' '.PHONY: test lint report clean' '' \
  'test:' $'\t@sh scripts/test.sh' '' \
  'lint:' $'\t@sh scripts/lint.sh' '' \
  'report:' $'\t@sh scripts/report.sh' '' \
  'clean:' $'\t@sh scripts/clean.sh' >Makefile
put scripts/test.sh <<'EOF'
#!/bin/sh
set -e
echo "$(cat tests/*.c | grep -c '^void test_') checks passed"
EOF
put scripts/lint.sh <<'EOF'
#!/bin/sh
if grep -n 'strcpy' src/*.c; then
  exit 1
fi
echo "lint: no unsafe calls"
EOF
put scripts/report.sh <<'EOF'
#!/bin/sh
set -e
mkdir -p build
echo "readings: $(tail -n +2 data/readings.csv | grep -c .)" >build/report.txt
echo "wrote build/report.txt"
EOF
put scripts/clean.sh <<'EOF'
#!/bin/sh
rm -rf build
echo "removed build"
EOF
chmod +x scripts/test.sh scripts/lint.sh scripts/clean.sh
put src/main.c <<'EOF'
#include <stdio.h>
#include "skycast.h"

int main(int argc, char **argv) {
  if (argc < 3) {
    puts("usage: skycast --station CODE");
    return 2;
  }
  return fetch_forecast(argv[2]);
}
EOF
put src/fetch.c <<'EOF'
#include <stdio.h>
#include "skycast.h"

/* TODO: honour proxy settings */
int fetch_forecast(const char *station) {
  for (int attempt = 0; attempt < MAX_RETRIES; attempt++) {
    if (printf("forecast for %s\n", station) > 0) return 0;
  }
  return 1;
}
EOF
put include/skycast.h <<'EOF'
#ifndef SKYCAST_H
#define SKYCAST_H
#define MAX_RETRIES 4
#define CACHE_SLOTS 384
int fetch_forecast(const char *station);
#endif
EOF
commit 2024-02-05 Developer "Start the command-line skeleton"

put src/units.c <<'EOF'
/* TODO: support beaufort scale */
double to_fahrenheit(double c) { return c * 9 / 5 + 32; }
double to_knots(double kmh) { return kmh / 1.852; }
EOF
put tests/test_units.c <<'EOF'
#include <assert.h>
double to_fahrenheit(double);
double to_knots(double);
void test_freezing(void) { assert(to_fahrenheit(0) == 32); }
void test_boiling(void) { assert(to_fahrenheit(100) == 212); }
void test_calm(void) { assert(to_knots(0) == 0); }
EOF
put tests/test_fetch.c <<'EOF'
#include <assert.h>
#include "skycast.h"
void test_oslo(void) { assert(fetch_forecast("OSL") == 0); }
void test_lima(void) { assert(fetch_forecast("LIM") == 0); }
EOF
commit 2024-02-12 Developer "Add unit conversions"
git tag v0.6.0
git branch old-parser

put config/settings.toml <<'EOF'
[api]
endpoint = "https://forecast.example.com/v2"
timeout = 45

[cache]
enabled = true
ttl = 1800

[display]
units = "metric"
theme = "solarized"
EOF
put config/alerts.yaml <<'EOF'
channel: storm-desk
thresholds:
  wind: 88
  rain: 37
  frost: -6
EOF
put config/stations.json <<'EOF'
{
  "default": "OSL",
  "refresh_seconds": 720,
  "stations": [
    {"code": "OSL", "city": "Oslo", "elevation": 208},
    {"code": "LIM", "city": "Lima", "elevation": 34},
    {"code": "NBO", "city": "Nairobi", "elevation": 1624},
    {"code": "PER", "city": "Perth", "elevation": 20}
  ]
}
EOF
put data/readings.csv <<'EOF'
date,city,temp,rain,wind
2024-03-01,Oslo,-4,12,31
2024-03-01,Lima,24,0,14
2024-03-01,Nairobi,21,46,9
2024-03-01,Perth,33,0,27
2024-03-02,Oslo,-7,18,52
2024-03-02,Lima,25,1,16
2024-03-02,Nairobi,19,63,11
2024-03-02,Perth,38,0,22
2024-03-03,Oslo,-2,27,44
2024-03-03,Lima,23,0,13
2024-03-03,Nairobi,22,39,8
2024-03-03,Perth,35,5,29
2024-03-04,Lima,26,2,15
2024-03-04,Perth,36,0,24
EOF
commit 2024-03-05 Maintainer "Ship station config and sample readings"

put src/cache.c <<'EOF'
#include "skycast.h"

static int slots[CACHE_SLOTS];

/* FIXME: eviction drops fresh entries */
int cache_lookup(int key) { return slots[key % CACHE_SLOTS]; }
EOF
put docs/install.md <<'EOF'
# Install

You need libcurl 7.68 or newer.
Copy the binary to /usr/local/bin.
EOF
put docs/faq.md <<'EOF'
# FAQ

## Why is the forecast stale?
Answers are cached for half an hour.

## Does it work offline?
Only for stations you have already opened.
EOF
put notes.txt <<'EOF'
ask about the radar licence
renew the tls certificate
benchmark the humidity parser
drop the legacy endpoint
EOF
commit 2024-03-18 Developer "Cache forecasts between runs"
git tag v0.7.3

git checkout -q -b feature/radar
put src/radar.c <<'EOF'
int radar_tiles(void) { return 16; }
EOF
commit 2024-03-22 Developer "Sketch radar tiles"
git checkout -q main

put logs/app.log <<'EOF'
2024-04-01 08:00:01 INFO service booted
2024-04-01 08:00:04 INFO stations loaded
2024-04-01 08:05:10 WARN sluggish upstream
2024-04-01 08:06:42 ERROR handshake refused
2024-04-01 08:07:00 INFO retry scheduled
2024-04-01 09:15:31 ERROR malformed payload
2024-04-01 09:20:12 WARN disk nearly full
2024-04-01 09:30:00 INFO cache warmed
2024-04-01 10:02:55 ERROR quota exhausted
2024-04-01 10:10:00 INFO heartbeat sent
2024-04-01 10:30:00 INFO graceful shutdown
EOF
for minute in {10..56}; do
  echo "2024-04-01 08:$minute:00 GET /forecast/OSL ok"
done >logs/access.log
: >logs/debug.log
python3 - <<'EOF'
import sqlite3

db = sqlite3.connect("data.db")
db.executescript("""
CREATE TABLE sensors (id INTEGER PRIMARY KEY, name TEXT, city TEXT, battery INTEGER);
INSERT INTO sensors VALUES (1, 'rooftop', 'Oslo', 81), (2, 'harbour', 'Oslo', 14),
  (3, 'airfield', 'Lima', 67), (4, 'orchard', 'Nairobi', 9), (5, 'jetty', 'Perth', 93);
CREATE TABLE outages (id INTEGER PRIMARY KEY, sensor TEXT, minutes INTEGER);
INSERT INTO outages VALUES (1, 'harbour', 125), (2, 'orchard', 340), (3, 'harbour', 52);
""")
db.close()
EOF
put memory.jsonl <<'EOF'
{"type":"entity","name":"skycast","entityType":"project","observations":["Releases go out on Thursdays"]}
{"type":"entity","name":"staging","entityType":"server","observations":["Listens on port 8443","Hosted in Frankfurt"]}
{"type":"entity","name":"oldbox","entityType":"server","observations":["Retired in January"]}
{"type":"relation","from":"skycast","to":"staging","relationType":"deploys_to"}
EOF
commit 2024-04-02 Maintainer "Record sensor inventory and logs"

# Uncommitted work: two edits, one untracked file and some ignored litter.
echo 'double to_kelvin(double c) { return c + 273.15; }' >>src/units.c
echo 'On Alpine, add the musl headers first.' >>docs/install.md
echo 'try a pollen index' >scratch.txt
echo 'partial download' >data/import.tmp
echo 'editor leftovers' >src/main.tmp
put build/stamp.txt <<'EOF'
stale build
EOF
