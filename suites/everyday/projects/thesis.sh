#!/usr/bin/env bash
# Makes a student's thesis folder, as a git repository, in the current (empty) folder.
set -euo pipefail

# shellcheck source=suites/everyday/repository.sh
source "$(dirname "${BASH_SOURCE[0]}")/../repository.sh"

mkdir -p chapters drafts notes/meetings scripts data figures logs
printf '%s\n' out/ logs/ '*.bak' data.db memory.jsonl >.gitignore
cat >README.md <<'EOF'
# Sleep and commuting

Working files for a master's thesis.
EOF
cat >thesis.yaml <<'EOF'
title: Sleep and commuting
deadline: 2026-06-12
word_limit: 18500
citation_style: apa
EOF
cat >chapters/intro.md <<'EOF'
# Introduction

Long journeys eat into the night.
We ask whether travel time predicts rest.
TODO: state the hypothesis
EOF
cat >notes/ideas.txt <<'EOF'
compare weekends
ask about naps
map the bus lines
control for caffeine
try a diary study
EOF
printf '%s\n' wearables chronotype actigraphy melatonin chronotype insomnia wearables >notes/keywords.txt
commit 2025-11-03 Student "Outline the argument"

cat >chapters/methods.md <<'EOF'
# Methods

## Sample

Participants were recruited on campus.
Each one filled in a questionaire.

## Analysis

We fit a linear model to the answers, and report the slope with its interval.
Participants who skipped an item were kept.
EOF
printf '%s\n' '# Abstract' '' 'A rough first attempt.' >drafts/abstract-v1.md
printf '%s\n' '# Abstract' '' 'A tighter second attempt.' >drafts/abstract-v2.md
printf '%s\n' '# Abstract' '' 'Students who travel further sleep less.' >drafts/abstract-final.md
printf '%s\n' 'Narrow the topic.' 'Apply for ethics approval.' >notes/meetings/2026-01-14.md
commit 2026-01-15 Student "Explain recruitment"
git tag proposal
git branch old-outline

cat >data/survey.csv <<'EOF'
id,faculty,mode,age,commute,sleep
P01,law,bus,22,45,6.5
P02,arts,bike,19,15,8
P03,physics,train,27,80,5.5
P04,law,walk,21,10,8.5
P05,arts,bus,24,50,7
P06,physics,bike,20,20,7.5
P07,medicine,train,34,95,4.5
P08,arts,bus,23,40,6.5
P09,law,bus,29,55,6
P10,arts,walk,18,7,9
EOF
printf '%s\n' id,mode,sleep X1,bus,6 X2,tram,7 X3,bike,8 >data/pilot.csv
cat >data/sources.json <<'EOF'
[
  { "title": "Restless Cities", "year": 2014, "kind": "book", "read": true, "pages": 312 },
  { "title": "Minutes Lost", "year": 2021, "kind": "article", "read": false, "pages": 18 },
  { "title": "Owls and Larks", "year": 1998, "kind": "book", "read": true, "pages": 247 },
  { "title": "Platform Fatigue", "year": 2024, "kind": "article", "read": false, "pages": 26 },
  { "title": "Early Buses", "year": 2019, "kind": "report", "read": true, "pages": 64 }
]
EOF
cat >scripts/stats.py <<'EOF'
import csv
import statistics

with open("data/survey.csv") as file:
    minutes = [int(row["commute"]) for row in csv.DictReader(file)]
print("median commute", statistics.median(minutes))
EOF
cat >scripts/compile.sh <<'EOF'
#!/bin/sh
mkdir -p out
cat chapters/intro.md chapters/methods.md chapters/results.md >out/thesis.md
echo "manuscript assembled"
EOF
chmod +x scripts/compile.sh
printf '%s\n' '[plot]' 'dpi = 240' 'palette = "viridis"' '' '[model]' 'alpha = 0.05' 'seed = 7919' >analysis.toml
printf '%s\n' 'Add a pilot round.' 'Shorten the questionaire.' >notes/meetings/2026-02-11.md
commit 2026-02-12 Assistant "Enter the responses"

git checkout -q -b interviews
printf '%s\n' '# Interviews' '' 'Six volunteers agreed to talk.' >chapters/interviews.md
commit 2026-02-24 Student "Try a qualitative angle"
git checkout -q main
cat >chapters/results.md <<'EOF'
# Results

Train riders slept least.
TODO: insert the regression table
EOF
for name in histogram scatter; do
  echo "<svg><title>$name</title></svg>" >"figures/$name.svg"
done
echo 'placeholder image' >figures/campus.png
commit 2026-03-05 Student "Report early findings"
printf '%s\n' 'Rework the discussion.' 'Book the defence room.' >notes/meetings/2026-03-11.md
commit 2026-03-12 Supervisor "Record spring feedback"
git branch revisions

# Uncommitted work: two edits and one new file.
echo 'Walkers woke up freshest.' >>chapters/results.md
echo 'look at shift workers' >>notes/ideas.txt
printf '%s\n' '- [x] collect consent forms' '- [ ] email the library' '- [x] clean the data' '- [ ] print the poster' >todo.md

echo 'older introduction' >chapters/intro.md.bak
echo 'older ideas' >notes/ideas.txt.bak
: >notes/untitled.txt
cat >logs/analysis.log <<'EOF'
INFO loaded responses
WARNING outlier in commute
INFO model converged
WARNING small sample
INFO plots saved
EOF

python3 - <<'EOF'
import sqlite3

db = sqlite3.connect("data.db")
db.executescript("""
CREATE TABLE expenses (id INTEGER PRIMARY KEY, item TEXT, amount INTEGER);
INSERT INTO expenses VALUES (1, 'vouchers', 150), (2, 'printing', 38), (3, 'conference', 275);
CREATE TABLE loans (id INTEGER PRIMARY KEY, title TEXT, due TEXT, returned INTEGER);
INSERT INTO loans VALUES
  (1, 'Restless Cities', '2026-02-20', 1), (2, 'Owls and Larks', '2026-03-27', 0),
  (3, 'Survey Design', '2026-04-09', 0);
""")
db.close()
EOF
cat >memory.jsonl <<'EOF'
{"type":"entity","name":"Supervisor","entityType":"role","observations":["Office hours on Mondays","Prefers printed drafts"]}
{"type":"entity","name":"Thesis","entityType":"project","observations":["Needs two bound copies"]}
{"type":"entity","name":"Library","entityType":"place","observations":["Closes at nine"]}
{"type":"relation","from":"Supervisor","to":"Thesis","relationType":"reviews"}
EOF

find . -path ./.git -prune -o -type f -exec touch -d 2026-03-12T10:00:00Z {} +
touch -d 2025-12-01T10:00:00Z drafts/abstract-v1.md
touch -d 2026-01-08T10:00:00Z drafts/abstract-v2.md
touch -d 2026-01-14T10:00:00Z notes/meetings/2026-01-14.md
touch -d 2026-02-11T10:00:00Z notes/meetings/2026-02-11.md
touch -d 2026-03-17T10:00:00Z chapters/results.md notes/ideas.txt
git update-index -q --refresh || true
