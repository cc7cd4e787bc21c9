"""Writes the cases that the roster's weights are fitted to, and scores the roster on public utterances."""

import argparse
import json
import random
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from utterances import UNSUPPORTED, Utterance, as_a_bare_thing, own, public, roles, said_as_one

MIXES = 14_000


def write_cases(training: Path) -> None:
    chance, role_of = random.Random(1), roles()
    # A recogniser's text has no capitals, and typed text has.
    singles = [
        Utterance(one.text.lower() if chance.random() < 0.5 else one.text, one.skills)
        for one in public(training, "fitting", 700) + own()
    ]
    for one in singles:
        print(json.dumps({"text": one.text, "labels": [(skill, role_of[skill]) for skill in one.skills]}))
    for _ in range(MIXES):
        first, *later = (one.text for one in chance.sample(singles, chance.choice([2, 2, 2, 3])))
        later = [text[0].lower() + text[1:] for text in later]
        text, ends = said_as_one(
            [first, *(as_a_bare_thing(one) if chance.random() < 0.5 else one for one in later)], chance
        )
        print(json.dumps({"text": text, "ends": ends}))


def planned(binary: str, flags: list[str], texts: list[str]) -> list[Any]:
    with tempfile.TemporaryDirectory() as folder:
        batch = Path(folder) / "batch.jsonl"
        batch.write_text("".join(json.dumps({"request": text}) + "\n" for text in texts))
        command = [binary, "plan", "--dialect", "roster", "--json", "--batch", str(batch), *flags]
        return [json.loads(line) for line in subprocess.check_output(command, cwd=folder).splitlines()]


def is_right(asked: list[Utterance], plan: Any, role_of: dict[str, str]) -> bool:
    """Each request has a specialist that suits it, or is mentioned as dropped, and there is no other specialist."""
    agents = [plan["dispatch"]] if "dispatch" in plan else plan.get("agents", [])[1:]
    given = {agent["role"] for agent in agents if agent["subtask"] != "lay out the results"}
    given |= {UNSUPPORTED} if plan.get("dropped") or plan.get("code") == "no_match" else set()
    wanted = [{role_of[skill] for skill in one.skills} for one in asked]
    return all(given & either for either in wanted) and given <= set().union(*wanted)


def score(training: Path, part: str, binary: str, flags: list[str], shows_misses: bool) -> None:
    chance, role_of, singles = random.Random(2), roles(), public(training, part, 25)
    outside = [one for one in singles if one.skills == (UNSUPPORTED,)]
    groups = {
        "one request": [[one] for one in singles if one not in outside],
        "two or three requests": [chance.sample(singles, chance.choice([2, 2, 3])) for _ in range(400)],
        "out of scope": [[one] for one in outside],
    }
    for name, cases in groups.items():
        texts = [said_as_one([one.text.lower() for one in asked], chance)[0] for asked in cases]
        results = zip(cases, texts, planned(binary, flags, texts), strict=True)
        misses = [(asked, text, plan) for asked, text, plan in results if not is_right(asked, plan, role_of)]
        print(f"{name}: {100 * (1 - len(misses) / len(cases)):.1f}% of {len(cases)}")
        for asked, text, plan in misses if shows_misses else []:
            agents = [plan["dispatch"]] if "dispatch" in plan else plan.get("agents", [])[1:-1]
            given = [(agent["skills"][0], agent["subtask"]) for agent in agents]
            print(
                "   ", text, [one.skills[0] for one in asked], given, plan.get("dropped") or plan.get("clarify") or ""
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("training", type=Path, help="the folder of slurp.jsonl.gz and snips.jsonl.gz")
    parser.add_argument(
        "part", choices=["fitting", "tuning", "unread"], help="`fitting` is written, and the others scored"
    )
    parser.add_argument("--bin", default="planwright")
    parser.add_argument("--skills", type=Path, help="a folder of SKILL.md files to add")
    parser.add_argument("--offline", action="store_true")
    args = parser.parse_args()
    if args.part == "fitting":
        write_cases(args.training)
    else:
        flags = (["--tools", str(args.skills.resolve())] if args.skills else []) + (
            ["--offline"] if args.offline else []
        )
        score(args.training, args.part, args.bin, flags, args.part == "tuning")


if __name__ == "__main__":
    main()
