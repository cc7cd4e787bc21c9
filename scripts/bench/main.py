"""Runs the named parts, or all. `scripts/benchmark` starts it, and docs/performance.md has the results."""

import os
import sys
import tempfile

from agents import agents
from coding import tasks
from common import ROOT, measure
from computing import computing
from dialects import dialects
from growth import growth
from limits import limits
from modelling import modelling
from page import page
from peers import peers
from planning import errands, planning
from reshaping import reshaping
from running import running
from services import services
from serving import responsiveness, serving
from temporal import temporal

PARTS = {
    part.__name__: part
    for part in (
        running,
        computing,
        reshaping,
        planning,
        errands,
        modelling,
        services,
        serving,
        responsiveness,
        page,
        agents,
        dialects,
        tasks,
        growth,
        limits,
        peers,
        temporal,
    )
}

for name in sys.argv[1:] or PARTS:
    # Under target/, so that commits are synced to a real disk.
    with tempfile.TemporaryDirectory(dir=ROOT / "target") as scratch:
        os.chdir(scratch)
        os.environ.update(XDG_CONFIG_HOME=f"{scratch}/config", XDG_CACHE_HOME=f"{scratch}/cache")
        os.environ.pop("PLANWRIGHT_STATE", None)
        measure("doctor", times=1)
        PARTS[name]()
