"""Labelled utterances: the public ones in their three parts, our own, and several of them said as one."""

import gzip
import hashlib
import json
import random
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
UNSUPPORTED = "unsupported"
JOINTS = {
    " and ": 30,
    ", and ": 6,
    ", ": 10,
    " and then ": 12,
    " then ": 6,
    ", then ": 5,
    " and also ": 8,
    " also ": 3,
    ", also ": 2,
    " plus ": 1,
    " oh and ": 2,
    ". ": 6,
    " ": 9,
}


@dataclass(frozen=True)
class Utterance:
    text: str
    # Any of these is right.
    skills: tuple[str, ...]


def roster() -> list[tuple[str, str, list[str]]]:
    """Each bundled skill with its role and its examples."""
    found = []
    for entry in (ROOT / "crates/dialects/src/roster/roster.yaml").read_text().split("- name: ")[1:]:
        examples = " ".join(entry.split("examples: >-")[1].split()).split("; ")
        found.append((entry.split()[0], entry.split("agent: ")[1].split()[0], examples))
    return found


def roles() -> dict[str, str]:
    return {name: role for name, role, _ in roster()} | {UNSUPPORTED: UNSUPPORTED}


def part_of(text: str) -> str:
    share = hashlib.sha256(text.lower().encode()).digest()[0] / 256
    return "fitting" if share < 0.7 else "tuning" if share < 0.85 else "unread"


def public(training: Path, part: str, most: int) -> list[Utterance]:
    """At most so many of each public intent. Intents that fit no one skill well, and none badly, are left out."""
    labels = json.loads((ROOT / "suites/roster/public-labels.json").read_text())
    skills = {intent: tuple(own.split()) for own, intents in labels.items() for intent in intents.split()}
    by_intent: dict[str, list[str]] = defaultdict(list)
    for source in ("slurp", "snips"):
        with gzip.open(training / f"{source}.jsonl.gz", "rt") as rows:
            for row in map(json.loads, rows):
                by_intent[row["steps"][0]["tool"]].append(" ".join(row["request"].split()).rstrip(".?! "))
    return [
        Utterance(text, skills[intent])
        for intent, texts in sorted(by_intent.items())
        if intent in skills
        for text in [text for text in dict.fromkeys(texts) if part_of(text) == part][:most]
    ]


def own() -> list[Utterance]:
    found = [Utterance(text, (name,)) for name, _, examples in roster() for text in examples]
    for section in (ROOT / "suites/roster/fitting.txt").read_text().split("# ")[1:]:
        name, *lines = section.strip().splitlines()
        found += [Utterance(line, (name,)) for line in lines if line]
    return found


def said_as_one(texts: list[str], chance: random.Random) -> tuple[str, list[int]]:
    """The text, and the bytes at which each request but the last ends."""
    whole, ends = texts[0], []
    for text in texts[1:]:
        ends.append(len(whole.encode()))
        whole += chance.choices(list(JOINTS), list(JOINTS.values()))[0] + text
    return whole, ends


def as_a_bare_thing(text: str) -> str:
    """The "the weather in Oslo" of "what is on my desk and the weather in Oslo"."""
    return re.sub(
        r"^(?:what is|what's|whats|tell me|give me|show me|get me|check|read me) (?=the |my |today's )", "", text
    )
