"""Runs ns-3 and netsim in turn on one core, and prints their CPU times.

Usage: python benchmarks/speed.py [PATTERN ...]

Patterns such as 'city*' pick cases. The default is city100 and beacon400 (three minutes), and '*' is every
case that takes ns-3 over half a second (25 minutes). It needs Debian 12, for ns-3.37.
"""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
from fnmatch import fnmatch
from pathlib import Path

import ns3

from netsim.scenario.documents import toml_text

TARGETS = {"city100": 20, "beacon400": 100}
OTHER_TARGET = 5
TRIES = 3
QUICK_CASES, QUICK_TRIES = ("cell", "grid"), 9
"""The quickest cases are repeated more, on both sides, to even out noise."""

RUN_ALONE = """
import sys, time, ns3
ns3.case("chain2").simulation().run()
case = ns3.case(*sys.argv[1:])
start = time.process_time()
case.simulation().run()
print(start, time.process_time() - start)
"""


def run_alone(case):
    """In a new process: the CPU seconds of start-up, and of reading the inputs and running the case."""
    command = [sys.executable, "-c", RUN_ALONE, case.name, case.protocol]
    start_s, run_s = subprocess.check_output(command, cwd=ns3.FOLDER.parent).split()
    return float(start_s), float(run_s)


def run_peer(case):
    peer = case.run_ns3()
    return peer["cpu_s"] - peer["setup_cpu_s"]


def whole_command(case):
    """The CPU seconds of `netsim run`, with its start-up, result folder and report."""
    tables = case.settings().model_dump(mode="json", exclude_unset=True)
    options = case.simulation().options.model_dump(exclude_unset=True)
    tables |= {"protocols": [case.protocol], "protocol": {case.protocol: options}}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "case.toml").write_text(
            "".join(f"{key} = {toml_text(value)}\n" for key, value in tables.items())
        )
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        command = [sys.executable, "-m", "netsim", "run", "case.toml", "--jobs", "1"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main():
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    patterns = sys.argv[1:] or list(TARGETS)
    print("| Case | Protocol | ns-3, s | netsim, s | Ratio | Target | Start-up, s | Whole command, s |")
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    for case in ns3.cases():
        recorded_s = statistics.mean(case.recorded("cpu_s"))
        if recorded_s < 0.5 or not any(fnmatch(case.name, pattern) for pattern in patterns):
            continue
        whole_command(case)  # Compiles whatever is not cached yet.
        if case.name.startswith(QUICK_CASES):
            tries = [(run_peer(case), *run_alone(case)) for _ in range(QUICK_TRIES)]
        else:
            peer_s = run_peer(case)
            tries = [(peer_s, *run_alone(case)) for _ in range(TRIES)]
        peer_s, start_s, run_s = map(statistics.median, zip(*tries, strict=True))
        print(
            f"| {case.name} | {case.protocol} | {peer_s:.2f} | {run_s:.3f} | {peer_s / run_s:.1f}"
            f" | {TARGETS.get(case.name, OTHER_TARGET)} | {start_s:.2f} | {whole_command(case):.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
