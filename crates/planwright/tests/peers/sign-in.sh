#!/usr/bin/env bash
# A client for the conformance suite, which passes its server's address: signs in whenever a call asks for that.
set -u
cd "$(mktemp -d -p "$HOME")" || exit
export BROWSER="curl --silent --location"
from_context() {
  node -p "JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? '{}').$1 ?? ''"
}
flags=(--client-metadata https://conformance-test.local/client-metadata.json)
if [[ -n $(from_context client_id) ]]; then
  flags=(--client-id "$(from_context client_id)")
  PLANWRIGHT_AUTH_CLIENT_SECRET=$(from_context client_secret)
  export PLANWRIGHT_AUTH_CLIENT_SECRET
fi
echo 'steps: [{id: a, tool: remote__test-tool}]' >plan.yaml
for _ in 1 2 3; do
  "$PLANWRIGHT" run --plan plan.yaml --tools "$1" --yes && exit
  "$PLANWRIGHT" login "$1" "${flags[@]}" || exit
done
exit 1
