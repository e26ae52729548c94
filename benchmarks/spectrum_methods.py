"""Trains the spectrum paper's five methods for the same CPU time, and compares them on unseen drops.

python benchmarks/spectrum_methods.py [LINKS] [CPU_SECONDS]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

from netsim.learners.spectrum import SpectrumRecipe
from netsim.learning import LearnedAccess
from netsim.protocols.access.random import Random
from netsim.protocols.access.sac import Sac
from netsim.protocols.access.sensing import Sensing
from netsim.results.comparison import interval_of, interval_text
from netsim.scenario.documents import overridden, read_document, shipped
from netsim.scenario.validation import validate
from netsim.spectrum import Access, Episodes, SpectrumSettings

METHODS = ("sac-fix", "sac-learn", "pssac", "spectrum-dqn", "spectrum-ddpg")


def measure(access: Access, world: SpectrumSettings) -> str:
    cells = []
    for payload_bytes in (2120, 6360):
        settings = world.model_copy(update={"payload_bytes": payload_bytes})
        episodes = Episodes(settings, 2400 // world.links, np.random.default_rng(1))
        busy = np.zeros(len(episodes.air.key))
        while not episodes.over:
            busy += (episodes.air.remaining_bits > 0).mean(axis=1)
            episodes.advance(access)
        for values in (*episodes.scores(), busy):
            cells.append(interval_text(*interval_of(values)))
    return " | ".join(cells)


def main(links: int = 6, cpu_s: int = 20) -> None:
    changes = {"spectrum.links": links, "cpu_s": cpu_s, "parallel_drops": 8, "dqn.batch": 256}
    changes |= {"evaluations": 1, "spectrum.drops": 1}
    print("method | steps | return | V2I Mbit/s, delivery and slots in use at 2120 and then 6360 bytes")
    for name in METHODS:
        recipe = validate(SpectrumRecipe, overridden(read_document(name, shipped("recipes")), changes))
        with tempfile.TemporaryDirectory() as folder:
            policy = recipe.train(Path(folder))
        last = policy.curve[-1]
        figures = measure(LearnedAccess(policy), recipe.spectrum)
        print(f"{name} | {last['steps']:.0f} | {last['return']:.0f} | {figures}", flush=True)
    for baseline in (Random, Sensing, Sac):
        print(f"{baseline.__name__.lower()} | | | {measure(baseline(), recipe.spectrum)}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
