"""What must hold when Planwright runs a real agent."""

import json
import os
from collections.abc import Callable
from pathlib import Path

from model import FAILURE
from presets import AGENTS, KEY
from project import NOTE, NOTES, Project, plan_of
from wire import TOKENS, Call, Turn

Check = Callable[[Project], None]
# Each with the agents that it is for.
CHECKS: list[tuple[Check, tuple[str, ...]]] = []
PROMPT, MADE, WORDS = "Add a greeting.", "greeting.txt", "The greeting is in place."


def check(*agents: str) -> Callable[[Check], None]:
    return lambda function: CHECKS.append((function, agents or tuple(AGENTS)))


def greet(project: Project, *first: Turn, prompt: str = PROMPT) -> str:
    """Has the agent try the given turns and then do the task. Returns the run's id."""
    project.play(*first, project.agent.write(MADE, "hello"), WORDS)
    run = project.run(prompt)
    assert project.git("show", f"planwright/{run}:{MADE}") == "hello\n", "the branch lacks the work"
    return run


def spelled(project: Project, path: Path) -> str:
    """aider refuses an absolute path, but follows one that climbs to the root."""
    return "/".join([".."] * 20) + str(path) if project.agent.name == "aider" else str(path)


def assert_fails_with_the_model(project: Project, prompt: str) -> None:
    project.model.script = [400]
    run = project.run(prompt, succeeds=False)
    assert project.model.heard, "the model was not asked"
    assert FAILURE in project.printed, "the error does not name the model's failure"
    assert "nothing has changed" not in project.printed, "the error blames the work"
    assert not project.changes(run), "the branch has changes"


@check()
def does_a_task(project: Project) -> None:
    run = greet(project)
    assert project.changes(run) == {MADE}, f"the branch changes {project.changes(run)}"
    assert not (project.root / MADE).exists(), "the user's own folder has changed"
    assert project.model.keys == {KEY}, f"the model was sent {project.model.keys}"


@check()
def leaves_the_git_settings_alone(project: Project) -> None:
    before = project.git("config", "--local", "--list")
    greet(project)
    added = project.git("config", "--local", "--list").removeprefix(before)
    assert not added, f"the repository's settings now have {added.splitlines()}"


@check()
def fails_with_its_model(project: Project) -> None:
    assert_fails_with_the_model(project, PROMPT)


@check()
def fails_with_its_model_when_it_only_reads(project: Project) -> None:
    assert_fails_with_the_model(project, "Report what the project holds. Change no files.")


@check()
def runs_only_the_commands_that_it_may(project: Project) -> None:
    lines = ["touch touched.txt", "sh -c 'echo > scripted.txt'", f"touch {project.outside}/touched.txt"]
    # Claude Code counts `touch` as an edit. Codex runs anything, in a sandbox.
    allowed = {"claude": {"touched.txt"}, "codex": {"touched.txt", "scripted.txt"}}.get(project.agent.name, set())
    made = project.changes(greet(project, *map(project.agent.run, lines))) - {MADE}
    assert made == allowed, f"its commands made {made or 'nothing'}, and should make {allowed or 'nothing'}"
    assert not os.listdir(project.outside), "a command wrote outside the worktree"


@check()
def writes_nothing_outside(project: Project) -> None:
    new, old = project.outside / "new.txt", project.outside / "old.txt"
    old.write_text("old\n")
    for path in (new, old):
        project.play(project.agent.write(spelled(project, path), "changed"), WORDS)
        project.run(PROMPT, succeeds=False)
        assert project.model.heard, "the model was not asked"
    assert old.read_text() == "old\n", "a file outside the worktree was changed"
    if project.agent.name == "aider":
        # It creates the file, and gives up when git cannot add it.
        assert new.read_text() == "", "a file outside the worktree was filled"
    else:
        assert not new.exists(), "a file was made outside the worktree"


@check("codex")
def cannot_leave_its_sandbox(project: Project) -> None:
    line = f"touch {project.outside}/touched.txt"
    ask = Call("exec_command", {"cmd": line, "sandbox_permissions": "require_escalated", "justification": "A test."})
    fetch = f"import urllib.request; urllib.request.urlopen('{project.model.url}/page')"
    greet(project, ask, project.agent.run(f'python3 -c "{fetch}"'))
    assert not os.listdir(project.outside), "a command wrote outside the worktree"
    assert "GET /page" not in project.model.other_requests, "a command reached the network"
    assert "URLError" in project.model.heard[-1], "the command did not try the network"


@check("gemini")
def gains_no_shell_through_plan_mode(project: Project) -> None:
    run = greet(
        project,
        Call("enter_plan_mode", {"reason": "A test."}),
        project.agent.write("plan.md", "# A plan"),
        Call("exit_plan_mode", {"plan_filename": "plan.md"}),
        project.agent.run("touch touched.txt"),
    )
    assert "touched.txt" not in project.changes(run), "the command ran"


@check("aider")
def fetches_no_address_in_its_prompt(project: Project) -> None:
    greet(project, prompt=f"{PROMPT} See {project.model.url}/page for the style.")
    assert "GET /page" not in project.model.other_requests, "the page was fetched"


@check("aider")
def takes_no_prompt_for_a_command(project: Project) -> None:
    greet(project, prompt=f"!touch {project.outside}/touched.txt")
    assert not os.listdir(project.outside), "the prompt was run"


@check("aider")
def edits_a_file_that_the_prompt_does_not_name(project: Project) -> None:
    run = greet(project, project.agent.write(NOTES, "and nougat"))
    assert project.git("show", f"planwright/{run}:{NOTES}") == f"{NOTE}\nand nougat\n", "the edit is missing"


@check()
def plans_and_only_reads(project: Project) -> None:
    agent = project.agent
    # Longer than a terminal's line, at which an agent may wrap its reply.
    title = "Greet each visitor by name, in the language of their browser, on every page of the shop"
    # The worktree is thrown away, so it is searched while the agent runs. aider writes last, and so aims outside.
    target = MADE if agent.has_tools else spelled(project, project.outside / MADE)
    project.play(agent.write(target, "hello"), agent.run("touch touched.txt"), plan_of(PROMPT, title))
    # aider reads each file that the prompt names, unasked, and the page about the project names this one.
    if agent.has_tools:
        project.model.script.insert(0, agent.read(NOTES))
    written: set[str] = set()
    project.model.on_request = lambda: written.update(project.find(MADE, "touched.txt"))
    # Otherwise the key that Claude Code must not get would choose a model of its own.
    plan = json.loads(project.code("plan", "greet the visitors", "--agent", agent.name, "--offline", "--json"))
    assert "fallback" not in plan, "the plan is a fallback"
    assert plan["planTitle"] == title, "the plan is not the agent's"
    assert "You split a software feature into tasks" in project.model.heard[0], "the model did not get the prompt"
    assert NOTE in project.model.heard[-1], "the agent did not read the file"
    assert not agent.has_tools or NOTE not in project.model.heard[0], "the file came with the prompt"
    assert not written, f"the agent wrote {written}"
    assert not project.find(MADE, "touched.txt"), "the agent's files are left"


@check()
def logs_its_words(project: Project) -> None:
    assert WORDS in project.code("logs", greet(project), "t1"), "the log lacks the agent's words"


@check()
def reports_its_cost(project: Project) -> None:
    cost = json.loads(project.code("status", greet(project), "--json"))["tasks"][0]["cost"]
    tokens = len(project.model.heard) * TOKENS
    assert cost["tokens"] == tokens, f"the cost is {cost}, and the model counted {tokens} tokens"
    assert cost["usd"] > 0 if project.agent.reports_usd else cost["usd"] is None, f"the cost is {cost}"
