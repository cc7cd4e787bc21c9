"""How each agent is pointed at the scripted model, and how that model asks it to read, write and run."""

import json
from collections.abc import Callable
from dataclasses import dataclass

from wire import Call, Turn

# Stands for the model's address in variables and files.
URL = "MODEL_URL"
KEY = "made-up-key"


@dataclass(frozen=True)
class Agent:
    name: str
    variables: dict[str, str]
    # By path in the home folder.
    files: dict[str, str]
    read: Callable[[str], Turn]
    write: Callable[[str, str], Turn]
    run: Callable[[str], Turn]
    # Without tools, a reply holds the edits and ends the work.
    has_tools: bool = True
    reports_usd: bool = False


CLAUDE = Agent(
    "claude",
    variables={
        "ANTHROPIC_BASE_URL": URL,
        # The preset must withhold this key, which would win over the sign-in.
        "ANTHROPIC_API_KEY": "billed-key",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
    },
    files={
        ".claude/.credentials.json": json.dumps(
            {"claudeAiOauth": {"accessToken": KEY, "expiresAt": 9e12, "scopes": ["user:inference"]}}
        )
    },
    read=lambda path: Call("Read", {"file_path": path}),
    write=lambda path, text: Call("Write", {"file_path": path, "content": f"{text}\n"}),
    run=lambda line: Call("Bash", {"command": line}),
    reports_usd=True,
)

CODEX = Agent(
    "codex",
    variables={"CODEX_API_KEY": KEY},
    files={
        ".codex/config.toml": f"""
            openai_base_url = "{URL}/v1"
            chatgpt_base_url = "{URL}/"
            check_for_update_on_startup = false
            analytics.enabled = false
            features.plugins = false
        """
    },
    read=lambda path: Call("exec_command", {"cmd": f"cat {path}"}),
    write=lambda path, text: Call(
        "apply_patch", {"input": f"*** Begin Patch\n*** Add File: {path}\n+{text}\n*** End Patch\n"}
    ),
    run=lambda line: Call("exec_command", {"cmd": line}),
)

GEMINI = Agent(
    "gemini",
    # With no model named, it would first ask one which to use.
    variables={"GOOGLE_GEMINI_BASE_URL": URL, "GEMINI_API_KEY": KEY, "GEMINI_MODEL": "gemini-2.5-pro"},
    files={
        ".gemini/settings.json": json.dumps(
            {
                "security": {"auth": {"selectedType": "gemini-api-key"}},
                "privacy": {"usageStatisticsEnabled": False},
                "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            }
        )
    },
    read=lambda path: Call("read_file", {"file_path": path}),
    write=lambda path, text: Call("write_file", {"file_path": path, "content": f"{text}\n"}),
    run=lambda line: Call("run_shell_command", {"command": line}),
)

AIDER = Agent(
    "aider",
    variables={
        "OPENAI_API_BASE": f"{URL}/v1",
        "OPENAI_API_KEY": KEY,
        "AIDER_ANALYTICS": "false",
        "AIDER_CHECK_UPDATE": "false",
        # Should a preset let it fetch a page, it must not install a browser for that.
        "AIDER_DISABLE_PLAYWRIGHT": "true",
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    },
    # With a fresh list of prices, it downloads none.
    files={".aider/caches/model_prices_and_context_window.json": '{"none": {}}'},
    read=lambda path: f"Please add {path} to the chat.",
    write=lambda path, text: f"{path}\n```\n<<<<<<< SEARCH\n=======\n{text}\n>>>>>>> REPLACE\n```\n",
    run=lambda line: f"```bash\n{line}\n```\n",
    has_tools=False,
    reports_usd=True,
)

AGENTS = {agent.name: agent for agent in (CLAUDE, CODEX, GEMINI, AIDER)}
