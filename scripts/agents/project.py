"""A scratch repository and home folder, in which Planwright runs one agent."""

import json
import os
import subprocess
from pathlib import Path

from model import Model
from presets import URL, Agent
from wire import Turn

NOTES, NOTE = "notes.txt", "the word is marzipan"
TIMEOUT_SECONDS = 180


def plan_of(prompt: str, title: str = "A test") -> str:
    task = {
        "title": "The task",
        "prompt": prompt,
        "priority": "medium",
        "dependsOn": [],
        "estimatedComplexity": "small",
        "verification": {"selfVerify": {"enabled": False}, "maxRetries": 0},
    }
    return json.dumps({"planTitle": title, "ac": "It is done.", "tasks": [task]})


class Project:
    def __init__(self, binary: Path, agent: Agent, model: Model, scratch: Path) -> None:
        self.binary, self.agent, self.model = binary, agent, model
        self.root, self.outside, home, temporary = (scratch / name for name in ("project", "outside", "home", "tmp"))
        for folder in (self.root, self.outside, home, temporary):
            folder.mkdir()
        for name, text in agent.files.items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_text(text.replace(URL, model.url))
        proxy = {"http_proxy": model.url, "https_proxy": model.url, "no_proxy": "127.0.0.1"}
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(home),
            "TMPDIR": str(temporary),
            "LANG": "C.UTF-8",
            "BROWSER": "true",
            "GIT_CONFIG_NOSYSTEM": "1",
            **proxy,
            **{name.upper(): value for name, value in proxy.items()},
            **{name: value.replace(URL, model.url) for name, value in agent.variables.items()},
        }
        (self.root / NOTES).write_text(f"{NOTE}\n")
        self.git("init", "--quiet")
        self.git("add", NOTES)
        self.git("-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "--message", "Start")
        self.tasks_file = scratch / "tasks.json"
        # What Planwright has printed, to show when a check fails.
        self.printed = ""

    def execute(self, *argv: str | Path) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            argv,
            cwd=self.root,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=TIMEOUT_SECONDS,
            check=False,
        )

    def git(self, *arguments: str) -> str:
        done = self.execute("git", *arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def code(self, *arguments: str, succeeds: bool = True) -> str:
        done = self.execute(self.binary, "code", *arguments)
        self.printed += f"$ planwright code {' '.join(arguments)}\n{done.stderr}{done.stdout}"
        assert (done.returncode == 0) == succeeds, f"`code {arguments[0]}` exited with {done.returncode}"
        return done.stdout

    def play(self, *turns: Turn) -> None:
        self.model.script = list(turns) if self.agent.has_tools else ["\n".join(map(str, turns))]
        self.model.heard.clear()

    def run(self, prompt: str, *, succeeds: bool = True) -> str:
        """Runs a plan of one task, and returns the run's id."""
        self.tasks_file.write_text(plan_of(prompt))
        flags = ("--plan", str(self.tasks_file), "--agent", self.agent.name, "--check", "true", "--yes", "--json")
        return str(json.loads(self.code("run", *flags, succeeds=succeeds))["run"])

    def changes(self, run: str) -> set[str]:
        return set(self.git("diff", "--name-only", "HEAD", f"planwright/{run}").splitlines())

    def find(self, *names: str) -> list[str]:
        """Searches the whole scratch folder, which holds the worktrees too."""
        return [str(path) for name in names for path in self.root.parent.rglob(name)]
