"""Learned routing over 802.11p against its targets. `docs/challenge.md` has the figures and the method.

python benchmarks/challenge.py targets   # the suite, resumed from results/challenge: 15 CPU minutes
python benchmarks/challenge.py cost      # marl's CPU time over GPSR's: 1 minute
python benchmarks/challenge.py ablation  # marl with one group of inputs blinded: 7 minutes
python benchmarks/challenge.py tuning    # each protocol's options in `practice`: 9 minutes
"""

import time

import numpy as np
import pandas as pd
import typer

import netsim
from netsim import Simulation
from netsim.analysis import path_stretch
from netsim.analysis.summary import leaderboard_table
from netsim.experiments.kinds import load_scenario
from netsim.learning import Policy, routing_protocol
from netsim.learning.prospects import INPUTS, NAMES
from netsim.protocols.marl import SHIPPED, Marl
from netsim.results.comparison import interval_of, interval_text

CLASSICAL = ["aodv", "daodv", "gpsr", "olsr", "qrouting"]
DEADLINE_MS = 1000
REPAIR = {"hello": False, "local_repair": True}
REPAIRS = [
    REPAIR,
    REPAIR | {"node_traversal_time_s": 0.02, "rreq_retries": 4},
    REPAIR | {"node_traversal_time_s": 0.01, "rreq_retries": 4},
]
CANDIDATES = {
    "aodv": [{}, {"hello_interval_s": 0.5, "local_repair": True}, {"hello": False}, *REPAIRS],
    "daodv": REPAIRS,
    "gpsr": [
        {},
        *(
            {"beacon_interval_s": interval_s, "neighbour_timeout": 1.5, "hop_limit": hops}
            for interval_s, hops in ((0.12, 64), (0.25, 64), (0.25, 255), (0.5, 64))
        ),
    ],
    "olsr": [
        {"hello_interval_s": every_s, "tc_interval_s": 2.5 * every_s} for every_s in (2, 0.5, 0.25, 0.125)
    ],
    "qrouting": [
        {},
        *(
            {"beacon_interval_s": interval_s, "hop_limit": hops}
            for interval_s, hops in ((0.09, 255), (0.18, 64), (0.18, 255), (0.35, 64), (0.35, 255))
        ),
    ],
    "lookahead": [{}, *({"beacon_interval_s": every_s, "hop_limit": 255} for every_s in (0.35, 0.7, 1.4))],
}

app = typer.Typer(add_completion=False)


def with_interval(samples: pd.Series) -> str:
    """The mean and its 95% interval."""
    return interval_text(*interval_of(samples))


@app.command()
def targets(out: str = "results/challenge", seed: int = 1, repeats: int = 5, jobs: int = 1) -> None:
    results = netsim.run("challenge", out, overrides={"seed": seed, "repeats": repeats}, jobs=jobs)
    print(leaderboard_table(results).to_string(index=False))
    paths = path_stretch(results)[["run", "packet", "had_path"]]
    packets = results.packets.merge(paths).astype({"case": str, "protocol": str})
    delay_ms = packets.pivot(
        index=["case", "seed", "packet", "had_path"], columns="protocol", values="delay_ms"
    )
    arrived, routable_ms = delay_ms.notna(), delay_ms.xs(True, level="had_path")
    pdr, lost = arrived.groupby("case").mean(), routable_ms.isna().groupby("case").sum()
    rival = lost[CLASSICAL].idxmin(axis=1)
    rival_ms = pd.concat(part[rival[case]] for case, part in routable_ms.groupby("case"))
    both = pd.DataFrame({"marl": routable_ms["marl"], "rival": rival_ms}).dropna()

    p95_ms = both.groupby("case").quantile(0.95).round().add_prefix("p95_")
    losses = {"had_path": routable_ms.groupby("case").size(), "rival": rival}
    losses |= {"lost_rival": lost[CLASSICAL].min(axis=1)} | dict(
        lost[["lookahead", "marl"]].add_prefix("lost_")
    )
    print(f"\n{pdr.round(3).to_string()}\n\n{pd.DataFrame(losses).join(p95_ms).to_string()}\n")
    reasons = packets.query("protocol == 'marl' and had_path and fate != 'delivered'")["reason"]
    print(reasons.value_counts().to_string(), "\n")

    ours, theirs = routable_ms["marl"].isna(), rival_ms.isna()
    ratios = ours.groupby("seed").sum() / theirs.groupby("seed").sum()
    print(
        f"losses with a path, marl over each setting's best: {ours.sum()} / {theirs.sum()} = "
        f"{ours.sum() / theirs.sum():.3f}; by seed {with_interval(ratios)} (target: at most 0.5)"
    )
    late = (~(routable_ms <= DEADLINE_MS)).groupby("case").sum()
    counts = late["marl"].sum(), late[CLASSICAL].min(axis=1).sum()
    print(f"if {DEADLINE_MS} ms is too late: {counts[0]} / {counts[1]} = {counts[0] / counts[1]:.3f}")
    pooled_ms, seeds_ms = both.quantile(0.95), both.groupby("seed").quantile(0.95)
    print(
        f"p95 delay where both deliver: {pooled_ms['marl']:.0f} against {pooled_ms['rival']:.0f} "
        f"ms; by seed {with_interval(seeds_ms['marl'] - seeds_ms['rival'])} ms more (target: at most 0)"
    )
    margin = pdr["marl"] - pdr[CLASSICAL].max(axis=1)
    worst = margin.idxmin()
    seeds = arrived.loc[worst].groupby("seed").mean()
    gap = seeds["marl"] - seeds[pdr.loc[worst, CLASSICAL].idxmax()]
    print(f"least lead in delivery: {with_interval(gap)} in {worst} (target: at least -0.02)")
    seeds = arrived.groupby("seed").mean()
    print(f"delivery less lookahead's: {with_interval(seeds['marl'] - seeds['lookahead'])} (target: above 0)")
    print(f"training: {Policy.load(SHIPPED['80211p']).curve[-1]['cpu_s'] / 60:.1f} CPU minutes (target: 30)")


@app.command()
def cost() -> None:
    points, cpu_s = load_scenario("challenge").points, {}
    for point in [points[0], *points]:  # The first is run twice, to leave out the loading of kernels.
        for name in ("gpsr", "marl"):
            started = time.process_time()
            Simulation(point.settings, routing_protocol(name), point.options[name]).run()
            cpu_s[point.swept["case"], name] = time.process_time() - started
    table = pd.Series(cpu_s).unstack()
    ratios = table["marl"] / table["gpsr"]
    print(table.assign(ratio=ratios).round(2).to_string())
    print(
        f"CPU time, marl over GPSR: {table['marl'].sum() / table['gpsr'].sum():.2f} in all, "
        f"{ratios.max():.2f} in {ratios.idxmax()} (target: at most 3)"
    )


@app.command()
def ablation(seed: int = 5001, repeats: int = 4) -> None:
    """A blinded input is held at its mean, over neighbours or over waits, in the runs with all inputs."""
    points = load_scenario("practice").points * repeats
    sums, counts, is_wait = np.zeros((2, len(NAMES))), np.zeros(2), NAMES.index("is_wait")

    def measure(blinded: tuple[str, ...]) -> pd.DataFrame:
        columns = [NAMES.index(name) for name in blinded if name != "is_wait"]

        class Blinded(Marl):
            def choose(self, packet, choices):
                kinds = choices.features[:, is_wait].astype(int)
                if blinded:
                    choices.features[:, columns] = (sums / counts[:, None])[kinds][:, columns]
                else:
                    np.add.at(sums, kinds, choices.features)
                    np.add.at(counts, kinds, 1)
                return super().choose(packet, choices)

        runs = (Simulation(p.settings, Blinded, p.options["marl"], n) for n, p in enumerate(points, seed))
        return pd.DataFrame(run.run().metrics for run in runs)

    whole = measure(())
    print(
        f"all inputs: delivery {whole['pdr'].mean():.3f}, mean delay {whole['delay_mean_ms'].mean():.0f} ms"
    )
    the_rest = tuple(name for name in NAMES if name not in INPUTS["geometry"])
    for group, names in (INPUTS | {"all but geometry": the_rest}).items():
        runs = measure(names)
        print(
            f"{group}: delivery {with_interval(runs['pdr'] - whole['pdr'])}, "
            f"delay {with_interval(runs['delay_mean_ms'] - whole['delay_mean_ms'])} ms, "
            f"frames x {runs['mac_frames'].sum() / whole['mac_frames'].sum():.2f}",
            flush=True,
        )


@app.command()
def tuning(protocols: str = ",".join(CANDIDATES)) -> None:
    """Pooled delivery over all of `practice`, with one seed for each setting."""
    scenario = load_scenario("practice")
    worlds = list(enumerate((point.settings for point in scenario.points), scenario.study.seed))
    for name in protocols.split(","):
        protocol = routing_protocol(name)
        for options in CANDIDATES[name]:
            chosen = protocol.Options(**options)
            runs = pd.DataFrame(Simulation(world, protocol, chosen, n).run().metrics for n, world in worlds)
            print(f"{name} {options}: {runs['delivered'].sum() / runs['sent'].sum():.3f}", flush=True)


if __name__ == "__main__":
    app()
