#!/usr/bin/env bash
# Makes a small Rust command-line tool, as a git repository, in the current (empty) folder.
set -euo pipefail

# shellcheck source=suites/everyday/repository.sh
source "$(dirname "${BASH_SOURCE[0]}")/../repository.sh"

mkdir -p src/rules tests/fixtures docs/drafts config data logs scratch target/cache
printf '%s\n' target/ dist/ logs/ scratch/ data.db memory.jsonl >.gitignore
cat >Cargo.toml <<'EOF'
[package]
name = "scanner"
version = "0.8.4"
edition = "2021"
license = "Apache-2.0"

[dependencies]
clap = "4.5.7"
regex = "1.10.5"
walkdir = "2.5.0"

[dev-dependencies]
tempfile = "3.10.1"
EOF
cat >README.md <<'EOF'
# Scanner

Finds clutter in a source tree.

## Install

Run cargo install from a checkout.

## Usage

Pass one folder. Each finding goes on a seperate line.
EOF
cat >src/main.rs <<'EOF'
mod report;
mod rules;
mod walker;

fn main() {
    let root = std::env::args().nth(1).unwrap();
    let found = walker::walk_tree(&root);
    dbg!(&found);
    report::print_summary(&found);
}
EOF
cat >src/walker.rs <<'EOF'
const MAX_DEPTH: usize = 48;

// TODO: detect symlink loops
pub fn walk_tree(root: &str) -> Vec<String> {
    dbg!(root);
    walkdir::WalkDir::new(root)
        .max_depth(MAX_DEPTH)
        .into_iter()
        .map(|entry| entry.unwrap().path().display().to_string())
        .collect()
}
EOF
cat >src/report.rs <<'EOF'
// FIXME: plural is wrong for one finding
pub fn print_summary(found: &[String]) {
    println!("{} findings", found.len());
}
EOF
printf '%s\n' 'pub mod size;' 'pub mod spacing;' >src/rules/mod.rs
printf '%s\n' '// TODO: read the limit from settings' 'pub const BIG_FILE: u64 = 65536;' >src/rules/size.rs
printf '%s\n' 'pub const TAB_WIDTH: usize = 4;' >src/rules/spacing.rs
commit 2026-01-12 Developer "Sketch the directory walker"

printf '%s\n' '#[test]' 'fn fixtures_exist() {' '    // TODO: cover hidden folders' \
  '    assert!(std::path::Path::new("tests/fixtures").is_dir());' '}' >tests/cli.rs
echo 'nothing to see' >tests/fixtures/tidy.txt
printf '%s\n' pear apple quince apple fig pear >tests/fixtures/words.txt
: >tests/fixtures/blank.txt
printf '%b\n' '.PHONY: test lint dist bench clean' '' \
  'test:' '\t@test -f tests/fixtures/tidy.txt && echo "all fixtures accounted for"' '' \
  'lint:' '\t@! grep -rn unsafe src && echo "no lint complaints"' '' \
  'dist:' '\t@mkdir -p dist && cat README.md docs/usage.md >dist/manual.txt && echo "manual packed"' '' \
  'bench:' '\t@echo "throughput 7315 files per second"' '' \
  'clean:' '\t@rm -rf target dist' >Makefile
commit 2026-01-26 Tester "Add fixtures and make targets"
git tag v0.7.0
git branch old-parser

cat >config/default.toml <<'EOF'
[scan]
threads = 6
follow_links = false
timeout = 275

[output]
format = "table"
color = true
EOF
cat >config/ci.yaml <<'EOF'
toolchain: nightly
retries: 2
cache:
  enabled: true
  key: cargo-amber
platforms:
  - linux
  - macos
EOF
printf '%s\n' vendor node_modules coverage thirdparty >config/ignore.txt
cat >data/rules.json <<'EOF'
[
  { "name": "big-file", "severity": "high", "enabled": true, "hits": 412 },
  { "name": "mixed-tabs", "severity": "low", "enabled": true, "hits": 1873 },
  { "name": "stale-lock", "severity": "high", "enabled": false, "hits": 29 },
  { "name": "long-path", "severity": "medium", "enabled": true, "hits": 156 },
  { "name": "empty-dir", "severity": "low", "enabled": false, "hits": 640 }
]
EOF
cat >data/runs.csv <<'EOF'
repo,platform,files,millis,status
alder,linux,1200,340,ok
basalt,macos,5400,1910,ok
cobalt,linux,310,95,failed
dune,windows,8800,4725,ok
ember,linux,2650,780,ok
flint,macos,140,62,ok
garnet,windows,7300,3980,failed
heath,linux,9650,2215,ok
indigo,macos,920,410,skipped
EOF
commit 2026-02-09 Maintainer "Import rule table and timings"

cat >docs/usage.md <<'EOF'
# Usage

## Flags

--quiet hides the summary.
--depth limits recursion.
--legacy keeps the old layout.

## Exit codes

Zero means tidy; warnings use a seperate code.
EOF
printf '%s\n' '# Design' '' 'The walk_tree function feeds every rule.' 'Reports are streamed.' >docs/design.md
printf '%s\n' '# Releasing' '' '- bump the number' '- tag it' '- upload the crate' >docs/releasing.md
printf '%s\n' '# Plugins' '' 'Perhaps through wasm.' >docs/drafts/plugins.md
printf '%s\n' '# Watch mode' '' 'Rescan on save.' >docs/drafts/watch.md
commit 2026-02-23 Writer "Document flags and design"
git tag v0.8.0

git checkout -q -b feature/sarif
echo 'pub const SARIF_SCHEMA: &str = "2.1.0";' >src/sarif.rs
commit 2026-03-03 Developer "Prototype sarif export"
git checkout -q -b fix/symlinks main
echo '// Visited inodes belong here.' >>src/walker.rs
commit 2026-03-05 Tester "Note where loops arise"
git checkout -q main
printf '%s\n' '# Changelog' '' '## 0.8.4' '- Quieter output' '' '## 0.8.0' '- Rule table' >CHANGELOG.md
commit 2026-03-11 Maintainer "Begin the changelog"
echo fuzz_corpus >>config/ignore.txt
commit 2026-03-17 Tester "Skip fuzzing leftovers"

# Uncommitted work: two edits and one new file.
echo '// colour experiment' >>src/report.rs
echo '- announce on the forum' >>docs/releasing.md
printf '%s\n' 'profile the regex cache' 'try rayon' 'shrink the binary' 'package for nix' >ideas.txt

cat >logs/scan.log <<'EOF'
08:00:02 INFO scan started
08:00:09 WARN skipping vendor
08:01:15 ERROR permission denied on vault
08:01:40 DEBUG queue drained
08:02:33 WARN odd encoding in readme
08:03:05 ERROR broken symlink in assets
08:03:48 DEBUG pool resized
08:04:21 ERROR unreadable archive
08:05:56 INFO scan finished
EOF
for i in $(seq 1 263); do
  if ((i % 7 == 0)); then echo "lookup miss"; else echo "lookup hit"; fi
done >logs/cache.log
echo 'panicked at stack overflow' >logs/crash.log
: >logs/idle.log
echo 'first walker' >scratch/walker.bak
echo 'first report' >scratch/report.bak
echo 'old manifest' >scratch/cargo.bak
echo 'flame samples' >scratch/profile.out
echo 'ask about licensing' >scratch/questions.txt
echo stale >target/cache/index.bin

python3 - <<'EOF'
import sqlite3

db = sqlite3.connect("data.db")
db.executescript("""
CREATE TABLE issues (id INTEGER PRIMARY KEY, title TEXT, state TEXT, votes INTEGER);
INSERT INTO issues VALUES
  (1, 'Hangs on fifo', 'open', 58), (2, 'Garbled unicode', 'closed', 12),
  (3, 'Slow on nfs', 'open', 131), (4, 'Typo in help', 'closed', 3), (5, 'Wants xml', 'open', 7);
CREATE TABLE downloads (id INTEGER PRIMARY KEY, platform TEXT, total INTEGER);
INSERT INTO downloads VALUES (1, 'linux', 5120), (2, 'macos', 2304), (3, 'windows', 987);
""")
db.close()
EOF
cat >memory.jsonl <<'EOF'
{"type":"entity","name":"Scanner","entityType":"project","observations":["Ships every quarter"]}
{"type":"entity","name":"Buildbox","entityType":"machine","observations":["Reboots on Sundays","Runs Debian"]}
{"type":"entity","name":"Mirror","entityType":"service","observations":["Hosted in Helsinki"]}
{"type":"relation","from":"Scanner","to":"Buildbox","relationType":"uses"}
EOF

find . -path ./.git -prune -o -type f -exec touch -d 2026-03-17T10:00:00Z {} +
touch -d 2025-11-04T10:00:00Z logs/crash.log
touch -d 2026-01-20T10:00:00Z logs/idle.log
touch -d 2026-03-18T08:06:00Z logs/scan.log
touch -d 2026-03-18T09:00:00Z src/report.rs docs/releasing.md
git update-index -q --refresh || true
