#!/usr/bin/env bash
# Makes a small Python web API, as a git repository, in the current (empty) folder.
set -euo pipefail

# shellcheck source=suites/everyday/repository.sh
source "$(dirname "${BASH_SOURCE[0]}")/../repository.sh"

mkdir -p gateway tests scripts docs config data logs/old tmp
printf '%s\n' __pycache__/ build/ logs/ tmp/ .env data.db memory.jsonl >.gitignore
cat >pyproject.toml <<'EOF'
[project]
name = "gateway"
version = "0.9.4"
requires-python = ">=3.9"

[tool.ruff]
line-length = 108
EOF
printf '%s\n' gunicorn==21.2.0 redis==5.0.3 pyyaml==6.0.1 six==1.16.0 >requirements.txt
printf '%s\n' GATEWAY_MODE=dev LOG_LEVEL=debug POOL_SIZE=24 >.env.example
cat >README.md <<'EOF'
# Gateway

Routes calls to the internal services.

## Running

Copy .env.example to .env, then start gunicorn.

## Testing

Run make test. Each enviroment has its own config.
EOF
echo '"""A small API gateway."""' >gateway/__init__.py
cat >gateway/app.py <<'EOF'
import json

from gateway.auth import check_token


def application(environ, start_response):
    print("DEBUG request", environ.get("PATH_INFO"))
    allowed = check_token(environ.get("HTTP_AUTHORIZATION", ""))
    # TODO: forward to the upstream
    start_response("200 OK" if allowed else "401 Unauthorized", [])
    print("DEBUG allowed", allowed)
    return [json.dumps({"ok": allowed}).encode()]
EOF
cat >gateway/auth.py <<'EOF'
TOKEN_TTL = 2700


def check_token(header):
    # FIXME: verify the signature
    return header.startswith("Bearer ")
EOF
cat >gateway/old_proxy.py <<'EOF'
def relay(body):
    return body
EOF
commit 2026-01-12 Developer "Bootstrap the WSGI app"

cat >gateway/limits.py <<'EOF'
MAX_BURST = 40


def within_budget(calls):
    # TODO: use a sliding window
    return calls <= MAX_BURST
EOF
: >tests/__init__.py
cat >tests/test_auth.py <<'EOF'
import unittest

from gateway.auth import check_token


class AuthTest(unittest.TestCase):
    def test_bearer(self):
        self.assertTrue(check_token("Bearer sample"))

    def test_blank(self):
        self.assertFalse(check_token(""))
EOF
cat >tests/test_limits.py <<'EOF'
import unittest

from gateway.limits import within_budget


class LimitsTest(unittest.TestCase):
    def test_quiet_client(self):
        # TODO: cover the boundary
        self.assertTrue(within_budget(1))
EOF
cat >scripts/lint.py <<'EOF'
import ast
import pathlib

for path in pathlib.Path("gateway").glob("*.py"):
    ast.parse(path.read_text())
print("no syntax problems")
EOF
printf '%s\n' '#!/bin/sh' 'test -f gateway/app.py && echo "smoke run fine"' >scripts/smoke.sh
printf '%b\n' '.PHONY: test lint build' '' 'test:' '\tpython3 -B -m unittest 2>&1' '' \
  'lint:' '\tpython3 scripts/lint.py' '' \
  'build:' '\tmkdir -p build' '\ttar -cf build/gateway.tar gateway' >Makefile
commit 2026-01-26 Tester "Cover tokens and throttling"
git tag v0.9.0
git branch spike-grpc

cat >config/dev.json <<'EOF'
{
  "port": 8471,
  "debug": true,
  "timeout": 30,
  "cache": { "backend": "inproc", "ttl": 15 }
}
EOF
cat >config/prod.json <<'EOF'
{
  "port": 9443,
  "debug": false,
  "timeout": 12,
  "cache": { "backend": "redis", "ttl": 720 }
}
EOF
cat >config/plans.yaml <<'EOF'
free:
  quota: 1500
  burst: 10
pro:
  quota: 64000
  burst: 75
EOF
cat >data/clients.csv <<'EOF'
name,plan,region,calls
Alder,pro,eu,48210
Basalt,free,us,930
Cobalt,pro,us,61775
Dune,free,eu,1404
Ember,trial,apac,57
Fjord,pro,eu,22968
Garnet,free,apac,311
EOF
cat >data/requests.csv <<'EOF'
id,method,path,status,ms
qa,GET,/users,200,42
qb,POST,/orders,201,188
qc,GET,/search,500,2310
qd,GET,/users,200,36
qe,DELETE,/sessions,204,19
qf,POST,/orders,500,1475
qg,GET,/search,200,640
qh,GET,/invoices,404,11
qi,GET,/search,200,525
qj,POST,/orders,201,203
qk,GET,/search,200,710
ql,GET,/health,200,3
EOF
cat >data/routes.json <<'EOF'
[
  { "path": "/users", "upstream": "accounts", "auth": true, "timeout": 5 },
  { "path": "/orders", "upstream": "checkout", "auth": true, "timeout": 20 },
  { "path": "/search", "upstream": "indexer", "auth": false, "timeout": 8 },
  { "path": "/invoices", "upstream": "billing", "auth": true, "timeout": 45 },
  { "path": "/health", "upstream": "monitor", "auth": false, "timeout": 1 }
]
EOF
commit 2026-02-16 Operator "Load plans and traffic samples"

cat >docs/deploy.md <<'EOF'
# Deploying

Pick the enviroment first.
Drain the old workers.
Swap the symlink.
Watch the dashboards.
EOF
printf '%s\n' '# Errors' '' '401 means a missing token.' '429 means the quota is spent.' >docs/errors.md
printf '%s\n' '# Backlog' '' '- websockets' '- request tracing' '- soap adapter' >docs/backlog.md
commit 2026-03-09 Writer "Describe the rollout"
git tag v0.9.4

git checkout -q -b feature/retries
echo 'ATTEMPTS = 3' >gateway/retry.py
commit 2026-03-11 Developer "Sketch exponential backoff"
git checkout -q main
git branch hotfix/cors
printf '%s\n' '# Changelog' '' '## 0.9.4' '- Stricter header parsing' >CHANGELOG.md
commit 2026-03-17 Operator "Begin release notes"

# Uncommitted work: one staged edit, two unstaged edits and one new file.
echo '503 means the upstream is asleep.' >>docs/errors.md
git add docs/errors.md
echo 'COOLDOWN = 90' >>gateway/limits.py
echo '- canary releases' >>docs/backlog.md
printf '%s\n' 'rotate certificates' 'benchmark the pool' 'answer the audit' >todo.txt

cat >logs/gateway.log <<'EOF'
08:00:02 INFO workers spawned
08:04:31 WARN pool almost exhausted
08:07:55 ERROR indexer timed out
08:12:09 INFO config reloaded
08:20:46 ERROR billing refused connection
08:31:13 WARN clock drift detected
08:44:27 ERROR checkout sent bad json
08:58:50 INFO heartbeat steady
EOF
for i in $(seq 1 263); do
  if ((i % 7 == 0)); then echo "POST /orders 429"; else echo "GET /users 200"; fi
done >logs/access.log
: >logs/audit.log
echo 'january traffic' >logs/old/jan.log
echo 'february traffic' >logs/old/feb.log
echo 'half an upload' >tmp/chunk.tmp
echo 'stale lock' >tmp/lock.tmp
echo 'slow call trace' >tmp/profile.out

python3 - <<'EOF'
import sqlite3

db = sqlite3.connect("data.db")
db.executescript("""
CREATE TABLE incidents (id INTEGER PRIMARY KEY, service TEXT, severity TEXT, minutes INTEGER);
INSERT INTO incidents VALUES
  (1, 'billing', 'high', 95), (2, 'indexer', 'low', 14),
  (3, 'checkout', 'high', 152), (4, 'accounts', 'low', 6);
CREATE TABLE webhooks (id INTEGER PRIMARY KEY, client TEXT, event TEXT, active INTEGER);
INSERT INTO webhooks VALUES
  (1, 'Alder', 'order.paid', 1), (2, 'Dune', 'user.created', 0), (3, 'Fjord', 'invoice.sent', 1);
""")
db.close()
EOF
cat >memory.jsonl <<'EOF'
{"type":"entity","name":"Gateway","entityType":"project","observations":["Ships on Tuesdays"]}
{"type":"entity","name":"Redis","entityType":"service","observations":["Holds the rate counters","Restarts at midnight"]}
{"type":"entity","name":"Staging","entityType":"environment","observations":["Hosted in Frankfurt"]}
{"type":"relation","from":"Gateway","to":"Redis","relationType":"depends_on"}
EOF

find . -path ./.git -prune -o -type f -exec touch -d 2026-03-10T10:00:00Z {} +
touch -d 2026-01-31T10:00:00Z logs/old/jan.log
touch -d 2026-02-28T10:00:00Z logs/old/feb.log
touch -d 2026-03-17T12:00:00Z CHANGELOG.md docs/errors.md gateway/limits.py logs/gateway.log
touch -d 2026-03-18T08:00:00Z docs/backlog.md
git update-index -q --refresh || true
