"""Times each routing protocol on each link, reader, environment and trainer, and the report, small and large.

Usage: python benchmarks/breadth.py [protocols | readers | environments | training | report]...
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import netsim
from netsim import plugins
from netsim.scenario.documents import overridden, read_document, shipped
from netsim.scenario.validation import validate

LINKS = ("ideal", "80211p", "shannon")
TOWNS = {50: 3, 200: 6}
"""Blocks of 250 m a side, by the number of vehicles."""
READER_VEHICLES = (100, 1000)
STEPS = 300
SPECTRUM_LINKS = (4, 20)
ENV_STEPS = 3000
RECIPES = {
    "marl": [
        {"training": [{"scenario": "marvel", "set": {"traffic.packets": 64, "mobility.vehicles": vehicles}}]}
        for vehicles in TOWNS
    ],
    "sac": [{"spectrum.links": links, "spectrum.bands": links, "variations": []} for links in SPECTRUM_LINKS],
}
"""Changes to a shipped recipe, for a small and a large world."""


def cpu_s(action, *arguments):
    start = time.process_time()
    action(*arguments)
    return time.process_time() - start


def town(link, vehicles, duration_s=20):
    return {
        "duration_s": duration_s,
        "mobility": {"model": "manhattan", "vehicles": vehicles, "blocks": TOWNS[vehicles], "block_m": 250},
        "link": {"model": link},
        "traffic": {"flows": vehicles // 5},
    }


def simulate(name, link, vehicles, duration_s=20):
    protocol = plugins.load_plugin(name, plugins.ROUTING, netsim.Protocol).cls
    netsim.Simulation(netsim.NetworkSettings(**town(link, vehicles, duration_s)), protocol, seed=77).run()


def protocols():
    print("CPU seconds for 20 simulated seconds, at", " / ".join(map(str, TOWNS)), "vehicles")
    print("| Protocol |", " | ".join(LINKS), "|")
    for name in plugins.installed(plugins.ROUTING):
        cells = []
        for link in LINKS:
            simulate(name, link, 50, duration_s=3)
            cells.append(" / ".join(f"{cpu_s(simulate, name, link, vehicles):.2f}" for vehicles in TOWNS))
        print(f"| `{name}` |", " | ".join(cells), "|", flush=True)


def write_traces(folder, vehicles):
    """One random walk in each format."""
    walk = np.random.default_rng(vehicles).normal(0, 8, (STEPS, vehicles, 2)).cumsum(axis=0).round(2) + 5000
    step, node = np.indices((STEPS, vehicles)).reshape(2, -1)
    table = pd.DataFrame({"time": step, "id": node, "x": walk[..., 0].ravel(), "y": walk[..., 1].ravel()})
    table.to_csv(folder / "table.csv", index=False)
    fcd = table.set_axis(["timestep_time", "vehicle_id", "vehicle_x", "vehicle_y"], axis=1)
    fcd.to_csv(folder / "fcd.csv", index=False, sep=";")
    fcd.astype({"vehicle_id": str}).to_parquet(folder / "fcd.parquet")
    steps = (
        f'<timestep time="{t}">\n'
        + "".join(f'<vehicle id="{i}" x="{x}" y="{y}"/>\n' for i, (x, y) in enumerate(points))
        + "</timestep>\n"
        for t, points in enumerate(walk.tolist())
    )
    (folder / "fcd.xml").write_text(f"<fcd-export>\n{''.join(steps)}</fcd-export>")
    starts = (
        f"$node_({i}) set X_ {x}\n$node_({i}) set Y_ {y}\n" for i, (x, y) in enumerate(walk[0].tolist())
    )
    moves = (
        f'$ns_ at {t} "$node_({i}) setdest {x} {y} 10"\n' for t, i, x, y in table.itertuples(index=False)
    )
    (folder / "ns2.tcl").write_text("".join([*starts, *moves]))
    journeys = (
        " ".join(f"{t} {x} {y}" for t, (x, y) in enumerate(own)) for own in walk.swapaxes(0, 1).tolist()
    )
    (folder / "bonnmotion.movements").write_text("\n".join(journeys))


def readers():
    print("CPU seconds for", " / ".join(f"{STEPS * vehicles:,}" for vehicles in READER_VEHICLES), "samples")
    times = {}
    for vehicles in READER_VEHICLES:
        with tempfile.TemporaryDirectory() as folder:
            write_traces(Path(folder), vehicles)
            for path in sorted(Path(folder).iterdir()):
                times.setdefault(path.name, []).append(f"{cpu_s(netsim.load_mobility, path):.2f}")
    for name, cells in times.items():
        print(f"| {name} |", " / ".join(cells), "|")


def play(env, steps):
    """Takes action 0 throughout, with a reset after each episode."""
    is_over = True
    for _ in range(steps):
        if is_over:
            env.reset()
        if hasattr(env, "agents"):
            env.step(dict.fromkeys([env.turn] if hasattr(env, "turn") else env.agents, 0))
            is_over = not env.agents
        else:
            is_over = any(env.step(0)[2:4])


def environments():
    from netsim.envs.routing import PacketEnv, RoutingEnv
    from netsim.envs.spectrum import SpectrumEnv, gym_env

    towns, drops = [town("80211p", vehicles) for vehicles in TOWNS], [{"links": n} for n in SPECTRUM_LINKS]
    print(f"CPU µs a step, with resets, at {list(TOWNS)} vehicles or {list(SPECTRUM_LINKS)} links")
    for make, worlds in (PacketEnv, towns), (RoutingEnv, towns), (SpectrumEnv, drops), (gym_env, drops):
        cells = []
        for env in map(make, worlds):
            env.reset(seed=77)
            play(env, 100)
            cells.append(f"{cpu_s(play, env, ENV_STEPS) / ENV_STEPS * 1e6:.0f}")
        print(f"| {make.__name__} |", " / ".join(cells), "|", flush=True)


def training():
    import torch

    torch.set_num_threads(1)
    print("CPU seconds for a step of training, in a small and a large world")
    for name, sizes in RECIPES.items():
        cells = []
        for changes in sizes:
            document = overridden(read_document(name, shipped("recipes")), changes)
            recipe = validate(plugins.installed(plugins.TRAINERS)[document.table["kind"]].load(), document)
            trainer = recipe.trainer(np.random.default_rng(77), torch.device("cpu"))
            cells.append(f"{np.median([cpu_s(trainer.step, 0.5) for _ in range(3)]):.2f}")
        print(f"| {name} |", " / ".join(cells), "|", flush=True)


def report():
    from netsim.report.page import write_report

    print("CPU seconds for the report")
    for points, repeats in (1, 2), (10, 50):
        study = town("ideal", 50, duration_s=2) | {"protocols": ["aodv", "gpsr"], "repeats": repeats}
        study["sweep"] = {"link.range_m": range(200, 200 + 10 * points, 10)}
        with tempfile.TemporaryDirectory() as folder:
            results = netsim.run(study, folder, jobs=1, trace=True, report=False)
            print(f"| {len(results.runs):,} traced runs | {cpu_s(write_report, results):.2f} |", flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (protocols, readers, environments, training, report)}
    for name in sys.argv[1:] or parts:
        parts[name]()
