#!/usr/bin/env bash
# Makes a small Python bookkeeping tool, as a git repository, in the current (empty) folder.
set -euo pipefail

# shellcheck source=suites/everyday/repository.sh
source "$(dirname "${BASH_SOURCE[0]}")/../repository.sh"

mkdir -p ledger tests docs config data/imports logs build
printf '%s\n' __pycache__/ build/ logs/ data.db memory.jsonl >.gitignore
printf '%b\n' \
  'export PYTHONDONTWRITEBYTECODE = 1' '' \
  '.PHONY: test report clean' '' \
  'test:' '\tpython3 -m unittest discover -s tests 2>&1' '' \
  'report:' '\tpython3 -m ledger.report' '' \
  'clean:' '\trm -rf build' >Makefile
cat >pyproject.toml <<'EOF'
[project]
name = "ledger"
version = "0.9.4"
requires-python = ">=3.9"

[tool.ruff]
line-length = 96
EOF
printf '%s\n' requests==2.31.0 pyyaml==6.0.1 click==8.1.7 tabulate==0.9.0 >requirements.txt
cat >README.md <<'EOF'
# Ledger

Double-entry bookkeeping for a small studio.

## Usage

Run make report to see the spending.
EOF
: >ledger/__init__.py
cat >ledger/accounts.py <<'EOF'
from decimal import Decimal


class Account:
    def __init__(self, name):
        self.name = name
        self.entries = []

    def post(self, amount):
        # TODO: reject closed periods
        self.entries.append(Decimal(amount))

    def balance(self):
        return sum(self.entries)
EOF
cat >ledger/tax.py <<'EOF'
VAT_PERCENT = 19


def calc_vat(cents):
    # FIXME: reduced rates are ignored
    return cents * VAT_PERCENT // 100
EOF
commit 2024-05-02 Developer "Lay out the package"

cat >tests/test_accounts.py <<'EOF'
import unittest

from ledger.accounts import Account


class AccountTest(unittest.TestCase):
    def test_balance(self):
        account = Account("cash")
        account.post("12")
        self.assertEqual(account.balance(), 12)
EOF
cat >tests/test_tax.py <<'EOF'
import unittest

from ledger.tax import calc_vat


class TaxTest(unittest.TestCase):
    def test_zero(self):
        # TODO: try negative sums
        self.assertEqual(calc_vat(0), 0)
EOF
commit 2024-05-06 Tester "Cover balances with unit tests"
git branch spike

cat >data/expenses.csv <<'EOF'
date,vendor,category,amount
2024-01-08,Railco,travel,86
2024-01-19,Papyrus,office,23
2024-02-02,Cloudnine,software,240
2024-02-14,Skyways,travel,415
2024-02-27,Beanery,food,12
2024-03-05,Papyrus,office,58
2024-03-16,Cloudnine,software,260
2024-03-29,Railco,travel,94
EOF
cat >data/invoices.csv <<'EOF'
number,client,amount,status
F-201,Northwind,1200,paid
F-202,Bluefin,350,overdue
F-203,Redwood,780,paid
F-204,Greyhound,95,open
F-205,Yellowtail,425,overdue
EOF
printf '%s\n' date,amount 2024-01-03,111 >data/imports/jan.csv
printf '%s\n' date,amount 2024-02-03,222 2024-02-09,37 2024-02-21,48 >data/imports/feb.csv
printf '%s\n' date,amount 2024-03-03,333 2024-03-12,64 >data/imports/mar.csv
cat >ledger/report.py <<'EOF'
import csv


def load_expenses():
    with open("data/expenses.csv", newline="") as file:
        return list(csv.DictReader(file))


if __name__ == "__main__":
    print("total spent:", sum(int(row["amount"]) for row in load_expenses()))
EOF
commit 2024-05-13 Accountant "Load first quarter figures"
git tag v0.9.0

cat >config/settings.yaml <<'EOF'
currency: CHF
log_level: info
smtp:
  host: mail.example.com
  port: 2525
backup:
  host: vault.example.com
  keep_days: 45
EOF
printf '%s\n' '{' '  "USD": 1.13,' '  "GBP": 0.87,' '  "JPY": 171.4' '}' >config/rates.json
printf '%s\n' '# Install' '' 'Create a virtualenv.' 'Install the requirements.' 'Ask Acme for a licence.' >docs/install.md
printf '%s\n' '# Closing the month' '' 'DRAFT' 'Reconcile the bank.' 'Lock the period.' 'Send Acme the summary.' >docs/closing.md
printf '%s\n' journal accrual voucher debit accrual credit >docs/terms.txt
commit 2024-05-21 Developer "Document month end"

git checkout -q -b fix/rounding
printf '%s\n' 'def to_cents(value):' '    return round(value * 100)' >ledger/cents.py
commit 2024-05-23 Tester "Convert francs to whole cents"
git checkout -q main
sed -i '1a\  "SEK": 11.6,' config/rates.json
commit 2024-05-28 Accountant "Track Swedish krona"

# Uncommitted work: one staged edit, one unstaged edit and one new file.
echo 'Back up before upgrading.' >>docs/install.md
git add docs/install.md
sed -i 's/= 19/= 21/' ledger/tax.py
echo 'print("poking around")' >scratch.py

cat >logs/import.log <<'EOF'
2024-05-27 INFO opened statement
2024-05-27 ERROR duplicate reference
2024-05-28 DEBUG parser ready
2024-05-28 WARNING unknown payee
2024-05-29 ERROR malformed iban
2024-05-29 DEBUG buffers flushed
2024-05-29 INFO finished batch
EOF
for i in $(seq 1 214); do echo "entry approved, code $((i % 3))"; done >logs/audit.log
echo 'rotated in April' >logs/import.log.old
echo 'cached totals' >build/cache.txt

python3 - <<'EOF'
import sqlite3

db = sqlite3.connect("data.db")
db.executescript("""
CREATE TABLE accounts (id INTEGER PRIMARY KEY, name TEXT, kind TEXT, balance INTEGER);
INSERT INTO accounts VALUES
  (1, 'Checking', 'asset', 520), (2, 'Savings', 'asset', 315),
  (3, 'Mastercard', 'liability', -140), (4, 'Mortgage', 'liability', -260);
CREATE TABLE payments (id INTEGER PRIMARY KEY, payee TEXT, amount INTEGER);
""")
db.executemany(
    "INSERT INTO payments VALUES (?, ?, ?)",
    [(100 + i, ("Landlord", "Insurer", "Plumber")[i % 3], 100 + 10 * i) for i in range(1, 24)],
)
db.commit()
db.close()
EOF
cat >memory.jsonl <<'EOF'
{"type":"entity","name":"Auditor","entityType":"role","observations":["Visits in November","Wants paper copies"]}
{"type":"entity","name":"Bluefin","entityType":"client","observations":["Pays by cheque"]}
{"type":"entity","name":"Northwind","entityType":"client","observations":["Based in Oslo"]}
{"type":"relation","from":"Auditor","to":"Northwind","relationType":"reviews"}
EOF

find . -path ./.git -prune -o -type f -exec touch -d 2024-05-29T10:00:00Z {} +
touch -d 2024-02-01T10:00:00Z data/imports/jan.csv
touch -d 2024-03-01T10:00:00Z data/imports/feb.csv
touch -d 2024-05-30T10:00:00Z ledger/tax.py
git update-index -q --refresh || true
