"""Times `netsim run` as a whole process: start-up, and a thousand short runs on one core and on two.

With --kills, it also kills a campaign at 20 random moments and compares what it resumes to.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SCENARIO = """
duration_s = 5
protocols = ["gpsr"]
mobility = { model = "manhattan", vehicles = 30 }
traffic.flows = 5
"""


def netsim(*words: object) -> list[str]:
    return [sys.executable, "-m", "netsim", *map(str, words)]


def seconds(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--kills", action="store_true")
    arguments = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed netsim has its bytecode.
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "short.toml").write_text(SCENARIO)

        def campaign(out: object, runs: int, *more: object) -> list[str]:
            return netsim(
                "run", folder / "short.toml", "--out", folder / str(out), "--set", f"repeats={runs}", *more
            )

        def same_results(out: str) -> bool:
            return (folder / out / "runs.csv").read_bytes() == (folder / "one/runs.csv").read_bytes()

        seconds(campaign("compiled", 1))
        print(f"netsim --help: {min(seconds(netsim('--help')) for _ in range(5)):.2f} s (target 0.3)")
        print(
            f"3 short runs and the report: {min(seconds(campaign(n, 3)) for n in range(3)):.2f} s (target 3)"
        )
        one_s = seconds(campaign("one", arguments.runs, "--jobs", 1))
        two_s = seconds(campaign("two", arguments.runs, "--jobs", 2))
        print(f"{arguments.runs} runs: {one_s:.1f} s on one core and {two_s:.1f} s on two")
        print(f"ratio: {two_s / one_s:.2f} (target 0.6); the same results: {same_results('two')}")
        if arguments.kills:
            chance, command = random.Random(1), campaign("killed", arguments.runs, "--jobs", 2)
            start_up_s = seconds(campaign("one", arguments.runs))
            for _ in range(20):
                with subprocess.Popen(
                    command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
                ) as process:
                    time.sleep(chance.uniform(0.5 * start_up_s, start_up_s + two_s / 20))
                    process.kill()
            saved = len(list(folder.glob("killed/runs/*")))
            seconds(command)
            print(
                f"20 kills left {saved} runs saved; the same results once resumed: {same_results('killed')}"
            )


if __name__ == "__main__":
    main()
