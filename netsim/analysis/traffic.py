"""What flows achieved, which links carried them, and what else was on the air."""

import pandas as pd

from ..errors import InputError
from ..results.results import Results
from .batches import Runs, by_batch, of_runs


def flows(results: Results, runs: Runs = None) -> pd.DataFrame:
    """Each flow's `sent`, `delivered`, `pdr`, `delay_mean_ms`, `jitter_ms` and `throughput_mbps`.

    Jitter is the mean absolute difference between the delays of successive arrivals. Throughput is the
    payload delivered over the time from the flow's first packet to its last one or its last arrival.
    """

    def work(batch: list[int]) -> pd.DataFrame:
        keys = ["run", "flow"]
        packets = results.read(
            "packets", batch, ["flow", "src", "dst", "bytes", "sent_s", "end_s", "delay_ms"]
        )
        arrivals = packets.dropna(subset="delay_ms").sort_values("end_s", kind="stable")
        packets = packets.assign(
            change_ms=arrivals.groupby(keys)["delay_ms"].diff().abs(),
            megabits=arrivals["bytes"] * 8e-6,
            last_s=arrivals["end_s"].reindex(packets.index).fillna(packets["sent_s"]),
        )
        groups = packets.groupby(keys)
        table = groups.agg(
            src=("src", "first"),
            dst=("dst", "first"),
            sent=("sent_s", "size"),
            delivered=("delay_ms", "count"),
            delay_mean_ms=("delay_ms", "mean"),
            jitter_ms=("change_ms", "mean"),
        )
        table.insert(4, "pdr", table["delivered"] / table["sent"])
        span_s = groups["last_s"].max() - groups["sent_s"].min()
        return table.assign(throughput_mbps=groups["megabits"].sum() / span_s).reset_index()

    return by_batch(results, runs, work)


def link_shares(results: Results, runs: Runs = None) -> pd.DataFrame:
    """For each run and `link_type` (`v2v`, `v2i` or `wire`): delivered packets' `hops`, and their `share`."""

    def work(batch: list[int]) -> pd.DataFrame:
        packets = results.read("packets", batch, ["delay_ms", "hops", "v2i_hops", "wire_hops"])
        sums = packets.dropna().groupby("run").sum().reindex(pd.Index(batch, name="run"), fill_value=0)
        v2i, wire = sums["v2i_hops"], sums["wire_hops"]
        counts = pd.DataFrame({"v2v": sums["hops"] - v2i - wire, "v2i": v2i, "wire": wire})
        table = counts.reset_index().melt("run", var_name="link_type", value_name="hops")
        table["share"] = table["hops"] / table["run"].map(sums["hops"])
        return table.sort_values("run", kind="stable")

    return by_batch(results, runs, work)


def overhead(results: Results, runs: Runs = None) -> pd.DataFrame:
    """For each run and `type` of control message: `messages`, `bytes`, and messages `per_delivered` packet.

    The beacons that fill neighbour tables have the type `beacon`. Needs a trace.
    """

    def work(batch: list[int]) -> pd.DataFrame:
        frames = results.read("frames", batch, ["kind", "bytes"])
        beacons = frames[frames["kind"] == "hello"].assign(type="beacon")
        counts = [
            table.groupby(["run", "type"], observed=True)["bytes"].agg(messages="size", bytes="sum")
            for table in (results.read("control", batch, ["type", "bytes"]), beacons)
        ]
        table: pd.DataFrame = pd.concat(counts).reset_index().sort_values("run", kind="stable")
        delivered = of_runs(results, "delivered", table)
        return table.assign(per_delivered=table["messages"] / delivered.where(delivered > 0))

    return by_batch(results, runs, work)


def beacon_delivery(results: Results, runs: Runs = None) -> pd.DataFrame:
    """For each run and distance from `from_m` to `to_m`: sender and receiver `pairs`, `heard` and `pdr`."""
    if "beacons" not in results.tables:
        raise InputError(f"{results.folder}: has no safety beacons; give the scenario a [beacons] table")
    table = by_batch(results, runs, lambda batch: results.read("beacons", batch))
    return table.assign(pdr=table["heard"] / table["pairs"])
