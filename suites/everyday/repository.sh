#!/usr/bin/env bash
# Sourced by a project script: starts a git repository in the current folder.

export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
git init -q -b main
git config user.name "Developer"
git config user.email "developer@example.com"
git config commit.gpgsign false

# commit DATE ROLE MESSAGE: commit everything, with ROLE as the author.
commit() {
  git add -A
  GIT_AUTHOR_NAME="$2" GIT_AUTHOR_EMAIL="${2,,}@example.com" \
    GIT_COMMITTER_NAME="Developer" GIT_COMMITTER_EMAIL="developer@example.com" \
    GIT_AUTHOR_DATE="$1T10:00:00Z" GIT_COMMITTER_DATE="$1T10:00:00Z" \
    git commit -q -m "$3"
}
