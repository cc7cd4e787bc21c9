"""Drives both MCP servers with the official client. Arguments: the binary, the server's URL, the approver's token."""

import asyncio
import json
import sys

from mcp import Client, StdioServerParameters
from mcp.types import ElicitResult

binary, url, token = sys.argv[1:]


async def approve(_context, params):
    assert "write_file" in params.message or "tee" in params.message, params.message
    return ElicitResult(action="accept", content={"approve": True})


async def plan(client, way):
    assert "submit_plan" in [tool.name for tool in (await client.list_tools()).tools]
    steps = [{"id": "a", "tool": "write_file", "args": {"path": f"planned-{way}", "content": "hello"}}]
    result = await client.call_tool("submit_plan", {"plan": json.dumps({"steps": steps})})
    assert result.structured_content["status"] == "succeeded", result


async def gate(client, way):
    async def call(name, **arguments):
        document = await client.call_tool(name, {"readSkill": True})
        return await client.call_tool(name, {"skillToken": document.content[0].text.split()[-1], **arguments})

    assert len((await client.list_tools()).tools) == 4
    assert (await call("shell_command", exec="true")).is_error
    made = await call("task-planning", plan=[{"step": "Greet", "status": "in_progress"}])
    # `tee` needs a confirmation, which the older era cannot be asked for on the gate's HTTP route.
    command = f"echo hello {'>' if way == 'http-legacy' else '| tee'} gated-{way}"
    result = await call("shell_command", exec=command, planningId=made.structured_content["planningId"])
    assert not result.is_error, result


async def main():
    for work, flags, path in ((plan, [], "mcp"), (gate, ["--gate"], "mcp/gate")):
        stdio = StdioServerParameters(command=binary, args=["mcp", "--offline", *flags])
        for transport, server in (("stdio", stdio), ("http", f"{url}/{path}?token={token}")):
            for mode in ("legacy", "auto"):
                async with Client(server, mode=mode, elicitation_callback=approve) as client:
                    assert (client.protocol_version == "2026-07-28") == (mode == "auto")
                    await work(client, f"{transport}-{mode}")


asyncio.run(main())
