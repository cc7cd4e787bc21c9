// Drives both MCP servers with the official client. Arguments: the binary, the server's URL, the approver's token.

const assert = require("node:assert/strict");
const { Client, StreamableHTTPClientTransport } = require("@modelcontextprotocol/client");
const { StdioClientTransport } = require("@modelcontextprotocol/client/stdio");

const [binary, url, token] = process.argv.slice(2);

async function plan(client, way) {
  assert((await client.listTools()).tools.some((tool) => tool.name === "submit_plan"));
  const steps = [{ id: "a", tool: "write_file", args: { path: `planned-${way}`, content: "hello" } }];
  const result = await client.callTool({ name: "submit_plan", arguments: { plan: JSON.stringify({ steps }) } });
  assert.equal(result.structuredContent.status, "succeeded");
}

async function gate(client, way) {
  const call = async (name, given) => {
    const document = await client.callTool({ name, arguments: { readSkill: true } });
    return client.callTool({ name, arguments: { skillToken: document.content[0].text.split(" ").at(-1), ...given } });
  };
  assert.equal((await client.listTools()).tools.length, 4);
  assert((await call("shell_command", { exec: "true" })).isError);
  const { planningId } = (await call("task-planning", { plan: [{ step: "Greet", status: "in_progress" }] }))
    .structuredContent;
  // `tee` needs a confirmation, which the older era cannot be asked for on the gate's HTTP route.
  const exec = `echo hello ${way === "http-legacy" ? ">" : "| tee"} gated-${way}`;
  assert.equal((await call("shell_command", { exec, planningId })).structuredContent.status, "completed");
}

async function main() {
  for (const [work, flags, path] of [
    [plan, [], "mcp"],
    [gate, ["--gate"], "mcp/gate"],
  ]) {
    const requestInit = { headers: { authorization: `Bearer ${token}` } };
    const transports = {
      stdio: () => new StdioClientTransport({ command: binary, args: ["mcp", "--offline", ...flags] }),
      http: () => new StreamableHTTPClientTransport(new URL(`${url}/${path}`), { requestInit }),
    };
    for (const [name, transport] of Object.entries(transports)) {
      for (const mode of ["legacy", "auto"]) {
        const client = new Client(
          { name: "test", version: "1" },
          { capabilities: { elicitation: { form: {} } }, versionNegotiation: { mode } },
        );
        client.setRequestHandler("elicitation/create", () => ({ action: "accept", content: { approve: true } }));
        await client.connect(transport());
        assert.equal(client.getNegotiatedProtocolVersion() === "2026-07-28", mode === "auto");
        await work(client, `${name}-${mode}`);
        await client.close();
      }
    }
  }
}

main();
