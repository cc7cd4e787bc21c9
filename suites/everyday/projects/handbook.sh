#!/usr/bin/env bash
set -euo pipefail
# Makes a team handbook, a small documentation site, in the current (empty) folder.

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
git config user.name "Editor"
git config user.email "editor@example.com"
git config commit.gpgsign false
git config tag.gpgsign false

put README.md <<'EOF'
# Team handbook

Pages live in docs. Unfinished ones wait in drafts.
Build the site with scripts/build.sh.
EOF
put .gitignore <<'EOF'
site/
EOF
put mkdocs.yml <<'EOF'
site_name: Lantern Handbook
site_url: https://handbook.example.com
strict: false
theme:
  name: material
  language: en
plugins:
  - search
  - minify
  - redirects
EOF
put package.json <<'EOF'
{
  "name": "lantern-handbook",
  "version": "2.4.1",
  "license": "CC-BY-4.0",
  "scripts": {
    "build": "sh scripts/build.sh",
    "test": "sh tests/check_titles.sh"
  },
  "devDependencies": {
    "markdownlint": "0.33.0",
    "prettier": "3.2.5"
  }
}
EOF
put docs/index.md <<'EOF'
# Welcome

This is how we work at Lantern.
Questions go to the helpdesk.
EOF
put docs/onboarding.md <<'EOF'
# Onboarding

## First morning
Collect your badge from reception.

## Accounts
Ask the helpdesk for a VPN profile.

## Buddy scheme
You are paired with a teammate for six weeks.
TODO: add the floor map
EOF
put scripts/build.sh <<'EOF'
#!/bin/sh
set -e
mkdir -p site
find docs -name '*.md' | sort >site/pages.txt
echo "built $(grep -c . site/pages.txt) pages"
EOF
put scripts/stats.py <<'EOF'
#!/usr/bin/env python3
import csv

with open("data/pageviews.csv") as source:
    print("total views:", sum(int(row["views"]) for row in csv.DictReader(source)))
EOF
put tests/check_titles.sh <<'EOF'
#!/bin/sh
missing=$(grep -rL '^# ' docs)
if [ -n "$missing" ]; then
  echo "no title: $missing"
  exit 1
fi
echo "every page has a title"
EOF
chmod +x scripts/build.sh scripts/stats.py tests/check_titles.sh
commit 2024-05-06 Editor "Lay out the site"

put docs/policies/leave.md <<'EOF'
# Leave

Everyone gets 28 days of paid leave.
Book it a fortnight ahead.
EOF
put docs/policies/travel.md <<'EOF'
# Travel

Take the train for trips under five hours.
Hotels are capped at 140 euros a night.
TODO: cover visa fees
EOF
put docs/policies/security.md <<'EOF'
# Security

Lock your screen when you step away.
Use the VPN on public networks.
Report a lost laptop to the helpdesk.
EOF
commit 2024-05-14 Reviewer "Publish the core policies"
git tag v2.4.0
git branch typo-sweep

put docs/guides/oncall.md <<'EOF'
# On call

Shifts change on Mondays.
Acknowledge a page within 15 minutes.
Escalate to the duty manager after that.
EOF
put docs/glossary.md <<'EOF'
# Glossary

Runbook: steps for a known incident.
Retro: a look back at the sprint.
EOF
put drafts/remote.md <<'EOF'
# Remote work

Core hours are ten to three.
EOF
put drafts/pets.md <<'EOF'
# Pets

Dogs are welcome on Fridays.
EOF
put drafts/pets.md.bak <<'EOF'
# Pets

Undecided.
EOF
put docs/index.md.bak <<'EOF'
# Hello
EOF
commit 2024-06-03 Editor "Describe the pager rotation"

git checkout -q -b dark-mode
put assets/dark.css <<'EOF'
body { background: #101418; }
EOF
commit 2024-06-10 Designer "Try a midnight palette"
git checkout -q main

put config/search.toml <<'EOF'
[index]
min_length = 3
max_results = 65
stemmer = "porter"
EOF
put config/redirects.json <<'EOF'
{
  "/holiday": "/policies/leave",
  "/pager": "/guides/oncall",
  "/start": "/onboarding"
}
EOF
put data/pageviews.csv <<'EOF'
page,views,section
onboarding,1840,basics
leave,2615,policies
travel,730,policies
security,415,policies
oncall,1290,guides
glossary,160,basics
EOF
put data/expenses.csv <<'EOF'
item,team,amount,status
keyboard,platform,120,paid
conference,design,850,pending
monitor,platform,310,paid
stickers,marketing,45,paid
workshop,design,600,paid
headset,support,95,pending
projector,marketing,480,rejected
EOF
put data/tags.txt <<'EOF'
payroll
benefits
travel
benefits
equipment
payroll
culture
EOF
put logs/build.log <<'EOF'
INFO reading configuration
WARNING orphan page glossary.md
INFO rendering templates
WARNING oversized image banner.png
ERROR dead anchor #parking
INFO finished in 8.4s
EOF
put logs/deploy.log <<'EOF'
2024-06-11 upload ok edge-paris
2024-06-12 upload failed edge-tokyo
2024-06-13 upload ok edge-dublin
2024-06-14 upload failed edge-sydney
2024-06-15 upload ok edge-toronto
EOF
python3 - <<'EOF'
import sqlite3

db = sqlite3.connect("data.db")
db.executescript("""
CREATE TABLE feedback (id INTEGER PRIMARY KEY, page TEXT, rating INTEGER, comment TEXT);
INSERT INTO feedback VALUES (1, 'leave', 5, 'crystal clear'), (2, 'travel', 2, 'nothing on taxis'),
  (3, 'oncall', 4, 'handy at night'), (4, 'travel', 1, 'outdated caps'),
  (5, 'security', 3, 'rather terse'), (6, 'leave', 4, 'quick read'), (7, 'glossary', 3, 'too short');
CREATE TABLE owners (page TEXT PRIMARY KEY, team TEXT);
INSERT INTO owners VALUES ('leave', 'people'), ('travel', 'finance'), ('oncall', 'platform');
""")
db.close()
EOF
put memory.jsonl <<'EOF'
{"type":"entity","name":"handbook","entityType":"project","observations":["Reviewed every quarter"]}
{"type":"entity","name":"styleguide","entityType":"document","observations":["Prefers British spelling","Bans exclamation marks"]}
{"type":"entity","name":"intranet","entityType":"service","observations":["Certificate expires in November"]}
{"type":"relation","from":"handbook","to":"styleguide","relationType":"follows"}
EOF
commit 2024-06-17 Reviewer "Import analytics exports"

# Uncommitted work: one staged edit, one unstaged edit and one untracked file.
echo 'Sabbaticals start after five years.' >>docs/policies/leave.md
git add docs/policies/leave.md
echo 'Standup: a short daily meeting.' >>docs/glossary.md
put drafts/mentoring.md <<'EOF'
# Mentoring

Pairs meet monthly.
EOF
