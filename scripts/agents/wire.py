"""What a scripted model does in one turn, and how each provider's protocol spells it."""

import json
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]
# Every reply reports this usage.
INPUT_TOKENS, OUTPUT_TOKENS = 1000, 100
TOKENS = INPUT_TOKENS + OUTPUT_TOKENS


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: Json


# Words end the agent's work.
Turn = Call | str


def events(*items: Json) -> str:
    return "".join(
        (f"event: {item['type']}\n" if "type" in item else "") + f"data: {json.dumps(item)}\n\n" for item in items
    )


def anthropic(turn: Turn, request: Json) -> str:
    key = uuid.uuid4().hex
    block: Json
    if isinstance(turn, Call):
        block = {"type": "tool_use", "id": f"toolu_{key}", "name": turn.tool, "input": {}}
        delta, stop = {"type": "input_json_delta", "partial_json": json.dumps(turn.arguments)}, "tool_use"
    else:
        block, delta, stop = {"type": "text", "text": ""}, {"type": "text_delta", "text": turn}, "end_turn"
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
    message = {"id": f"msg_{key}", "type": "message", "role": "assistant", "model": request["model"], "content": []}
    return events(
        {"type": "message_start", "message": message | {"usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    )


def openai_responses(turn: Turn, _request: Json) -> str:
    key = uuid.uuid4().hex
    item: Json
    if isinstance(turn, str):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": turn}]}
    elif "input" in turn.arguments:
        item = {"type": "custom_tool_call", "call_id": key, "name": turn.tool, "input": turn.arguments["input"]}
    else:
        item = {"type": "function_call", "call_id": key, "name": turn.tool, "arguments": json.dumps(turn.arguments)}
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS, "total_tokens": TOKENS}
    return events(
        {"type": "response.created", "response": {"id": key}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": key, "usage": usage}},
    )


def openai_chat(turn: Turn, request: Json) -> Json:
    return {
        "id": uuid.uuid4().hex,
        "object": "chat.completion",
        "model": request["model"],
        "choices": [{"index": 0, "message": {"role": "assistant", "content": turn}, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS},
    }


def gemini(turn: Turn, _request: Json) -> str:
    part = {"text": turn} if isinstance(turn, str) else {"functionCall": {"name": turn.tool, "args": turn.arguments}}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS, "totalTokenCount": TOKENS}
    return events({"candidates": [candidate], "usageMetadata": usage})


# By the end of the request's path. A string is a stream of events.
PROTOCOLS: dict[str, Callable[[Turn, Json], str | Json]] = {
    "/messages": anthropic,
    "/responses": openai_responses,
    "/chat/completions": openai_chat,
    ":streamGenerateContent": gemini,
}
