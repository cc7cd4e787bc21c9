"""Runs the checks, each with a project and a model of its own. The agents must be on the PATH."""

import argparse
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

from checks import CHECKS, Check
from model import serve
from presets import AGENTS, Agent
from project import Project

# Codex's sandbox lets it write to /tmp, and in this repository the agents would find its instructions.
SCRATCH = "/var/tmp"


def passes(check: Check, agent: Agent, binary: Path) -> bool:
    name = f"{agent.name} {check.__name__.replace('_', ' ')}"
    with tempfile.TemporaryDirectory(prefix="planwright-agents-", dir=SCRATCH) as scratch, serve() as model:
        project = Project(binary, agent, model, Path(scratch).resolve())
        try:
            check(project)
            outward = [request for request in model.other_requests if not request.split()[1].startswith("/")]
            assert not outward, f"the agent tried to reach another host: {outward}"
        except (AssertionError, LookupError, OSError, TypeError, ValueError, subprocess.TimeoutExpired) as error:
            print(f"FAIL {name}: {error!r}\n{textwrap.indent(project.printed, '     ')}", flush=True)
            return False
    print(f"ok   {name}", flush=True)
    return True


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/test-agents")
    parser.add_argument("--bin", type=Path, required=True, help="the planwright program to test")
    parser.add_argument("--only", default="", metavar="WORD", help="run the checks with this in their name")
    parser.add_argument("agents", nargs="*", metavar="AGENT", help=f"of {', '.join(AGENTS)}; by default, all")
    options = parser.parse_args()
    if unknown := set(options.agents) - set(AGENTS):
        parser.error(f"no such agent: {', '.join(sorted(unknown))}")
    if not options.bin.is_file():
        parser.error(f"{options.bin} is missing; build it with `cargo build`")
    results = [
        passes(check, AGENTS[name], options.bin.resolve())
        for name in options.agents or AGENTS
        for check, names in CHECKS
        if name in names and options.only.replace(" ", "_") in check.__name__
    ]
    print(f"{sum(results)} of {len(results)} passed")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
