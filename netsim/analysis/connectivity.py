"""What the network allowed, from the connectivity graph of a run's world, which is built again for it."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from pydantic import ValidationError

from ..arrays import Floats
from ..engine.settings import NetworkSettings
from ..engine.survey import Survey
from ..errors import InputError
from ..files import read_once, sha256_of
from ..results.results import Results
from .batches import Runs, by_batch, check_routing

_sha256 = read_once(sha256_of)


def _survey(results: Results, run: int) -> Survey:
    check_routing(results)
    table = results.settings(run)
    written = json.dumps(table)
    _check_unchanged(results, [name for name in results.manifest["inputs"] if json.dumps(name) in written])
    try:
        settings = NetworkSettings.model_validate(table)
    except ValidationError as error:
        problem = error.errors()[0]["msg"]
        raise InputError(f"{results.folder}: cannot rebuild the network of run {run}: {problem}") from None
    _check_unchanged(results, map(os.path.normpath, settings.mobility.input_files()))
    return Survey(settings, results.world(run)[1])


def _check_unchanged(results: Results, names: Iterable[str]) -> None:
    for name in names:
        if not Path(name).is_file() or _sha256(Path(name)) != results.manifest["inputs"].get(name):
            raise InputError(f"{name}: is needed to rebuild the network, but has changed or gone")


def graph(results: Results, run: int, time_s: float) -> "nx.DiGraph[str]":
    """One run's connectivity graph at an instant, with its nodes' names as keys."""
    numbered: nx.DiGraph[Any] = _survey(results, run).graph(time_s)
    named: nx.DiGraph[str] = nx.relabel_nodes(numbered, nx.get_node_attributes(numbered, "name"))
    return named


def graph_hops(results: Results, run: int, packets: list[int]) -> Floats:
    """The fewest hops that some packets, by rising number, could have taken when sent. NaN is no path."""
    return _survey(results, run).fewest_hops(packets)


def path_stretch(results: Results, runs: Runs = None, most: int | None = None) -> pd.DataFrame:
    """Each packet's `fate`, `reason` and `hops`, beside the `fewest_hops` possible when it was sent.

    `had_path` says whether there was any, and `stretch` is the ratio for a delivered packet that had one.
    `most` limits the packets of a run to a fixed random sample, the same for every protocol.
    """
    fewest_hops: dict[tuple[int, int], Floats] = {}

    def of_run(run: int) -> pd.DataFrame:
        packets, world = (
            results.read("packets", [run], ["packet", "fate", "reason", "hops"]),
            results.world(run),
        )
        if most is not None and most < len(packets):
            packets = packets.sample(most, random_state=0).sort_index()
        if world not in fewest_hops:
            fewest_hops[world] = graph_hops(results, run, packets["packet"].tolist())
        fewest = fewest_hops[world]
        stretch = packets["hops"].where(packets["fate"] == "delivered") / fewest
        return packets.assign(fewest_hops=fewest, had_path=~np.isnan(fewest), stretch=stretch)

    return by_batch(results, runs, lambda batch: pd.concat(map(of_run, batch)))


def reachability(results: Results, runs: Runs = None, most: int | None = None) -> pd.DataFrame:
    """Each run's share of `packets` that `had_path`, the `pdr_with_path` of those, and the mean `stretch`."""
    packets = path_stretch(results, runs, most)
    packets["arrived"] = (packets["fate"] == "delivered").astype(float).where(packets["had_path"])
    table = packets.groupby("run").agg(
        packets=("packet", "size"),
        had_path=("had_path", "mean"),
        pdr_with_path=("arrived", "mean"),
        stretch=("stretch", "mean"),
    )
    return results.labelled(table.reset_index())


def link_lifetimes(results: Results, run: int = 0, step_s: float = 0.5) -> pd.DataFrame:
    """Each spell of a link in one run: its ends `a` and `b`, `up_s` and `lifetime_s`, to within `step_s`.

    A spell that is `cut_short` was under way at the run's start or end, so it lasted at least that long.
    """
    if not step_s > 0:
        raise InputError(f"step_s: should be above 0, not {step_s}")
    survey = _survey(results, run)
    names, end_s = survey.stage.tracks.names, survey.stage.duration_s
    since: dict[tuple[int, int], float] = {}
    spells = []
    for time_s in [*np.arange(0, end_s, step_s).tolist(), end_s]:
        links = {(a, b) for a, b in survey.graph(time_s).edges if a < b} if time_s < end_s else set()
        for a, b in sorted(since.keys() - links):
            up_s = since.pop((a, b))
            spells.append((run, names[a], names[b], up_s, time_s - up_s, up_s == 0 or time_s == end_s))
        since |= dict.fromkeys(links - since.keys(), time_s)
    return results.labelled(
        pd.DataFrame(spells, columns=["run", "a", "b", "up_s", "lifetime_s", "cut_short"])
    )
