"""The CPU seconds that compiling adds to a first run: one with an empty kernel cache, less the next.

Usage: python benchmarks/compiling.py [NAME ...]

A name is a shipped scenario, or `all` for every kernel in one process. The default is each in turn
(three minutes).
"""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import netsim
from netsim.analysis import path_stretch
from netsim.envs.spectrum import SpectrumEnv
from netsim.learning import Router
from netsim.learning.flat import Paper
from netsim.spectrum import flat_features

# Each scenario is cut down to a moment's work that still calls all its kernels.
SCENARIOS = {
    "city": {"duration_s": 5},
    "highway": {"duration_s": 5},
    "challenge": {"duration_s": 0.6, "traffic.start_s": 0.5, "traffic.stop_s": 0.6},
    "marvel": {"mobility.vehicles": 40, "traffic.packets": 10},
    "joint": {"duration_s": 1.5, "traffic.packets": 20},
    "spectrum": {"spectrum.drops": 1, "spectrum.links": 4, "spectrum.payload_bytes": 1060},
}


def run_scenario(name, changes, trace=False):
    with tempfile.TemporaryDirectory() as out:
        results = netsim.run(name, out, overrides=changes | {"repeats": 1}, jobs=1, trace=trace, quiet=True)
        if trace:
            path_stretch(results)


class AsInThePaper(Router):
    @classmethod
    def observer_for(cls, options, link):
        return Paper

    def choose(self, packet, choices):
        return list(choices.ids).index(packet.dst)


def run_everything():
    """The scenarios, and then the kernels of the ideal link, of traces and of training."""
    for name, changes in SCENARIOS.items():
        run_scenario(name, changes)
    run_scenario("city", {"duration_s": 5, "link.model": "ideal"}, trace=True)
    run_scenario("marvel", SCENARIOS["marvel"] | {"protocols": [AsInThePaper], "protocol": {}})
    env = SpectrumEnv(observe=flat_features)
    env.reset(seed=1)
    env.step(dict.fromkeys(env.agents, 0))


def cpu_s(name, cache):
    call = "run_everything()" if name == "all" else f"run_scenario({name!r}, SCENARIOS[{name!r}])"
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(
        [sys.executable, "-c", f"from compiling import *; {call}"],
        cwd=Path(__file__).parent,
        env=os.environ | {"NUMBA_CACHE_DIR": cache},
        check=True,
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


if __name__ == "__main__":
    for name in sys.argv[1:] or [*SCENARIOS, "all"]:
        with tempfile.TemporaryDirectory() as cache:
            first_s, next_s = cpu_s(name, cache), cpu_s(name, cache)
        print(f"{name}: {first_s - next_s:.1f} s of compiling (first run {first_s:.1f} s)", flush=True)
