"""The two periodic broadcasts that need no Python: protocols' hello beacons, and safety messages."""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Ints, Records
from ..kernels import kernel, records, share
from ..mobility.grid import Grid, make_grid, nearby
from ..radio.channel import Channel
from ..units import to_ns
from .settings import BeaconSettings

BIN_M = 50.0
"""Safety messages are counted by distance in bins of this width."""
_LEAST_BINS = 10


class Hello(NamedTuple):
    """The beacons that fill a protocol's neighbour tables. Gaps are 0.5 to 1.5 times the interval."""

    interval_ns: int = 0
    timeout_ns: int = 0
    bytes: int = 0
    fields: int = 0
    overhears_data: bool = False


class Safety(NamedTuple):
    period_ns: int
    jitter_ns: int
    bytes: int
    senders: int
    range_m: float
    grid: Grid
    phases_ns: Ints
    """When each node's current period began."""
    heard: Bools
    totals: Records
    bins: Records
    rng: np.random.Generator


def make_safety(
    settings: BeaconSettings | None, vehicles: int, channel: Channel, rng: np.random.Generator
) -> Safety:
    senders = min(settings.senders or vehicles, vehicles) if settings else 0
    settings = settings or BeaconSettings()
    period_ns = to_ns(1 / settings.rate_hz)
    grid, nodes = channel.grid, len(channel.radios)
    if senders and channel.coverage.update_ns:
        # The channel's index stays at its latest update. Sharing it would rebuild it twice a message.
        grid = make_grid(channel.motion, settings.range_m, grid.up)
    return share(
        Safety(
            period_ns=period_ns,
            jitter_ns=round(settings.jitter * period_ns),
            bytes=settings.bytes,
            senders=senders,
            range_m=float(settings.range_m),
            grid=grid,
            phases_ns=np.zeros(nodes, np.int64),
            heard=np.zeros(nodes, bool),
            totals=records(1, pairs=int, heard=int),
            bins=records(max(_LEAST_BINS, math.ceil(settings.range_m / BIN_M)), pairs=int, heard=int),
            rng=rng,
        )
    )


@kernel
def next_safety_ns(safety: Safety, node: int, is_first: bool, now_ns: int) -> int:
    if is_first:
        safety.phases_ns[node] = now_ns + int(safety.rng.random() * safety.period_ns)
    else:
        safety.phases_ns[node] += safety.period_ns
    return int(safety.phases_ns[node] + int(safety.rng.random() * safety.jitter_ns))


@kernel
def tally(safety: Safety, sender: int, listeners: Ints, now_ns: int) -> tuple[int, int]:
    """Counts one safety message. Returns how many nodes were in range, and how many of those heard it."""
    grid, heard, bins = safety.grid, safety.heard, safety.bins
    found, found_m2 = grid.found, grid.found_m2
    for node in listeners:
        heard[node] = True
    pairs = pairs_heard = 0
    for index in range(nearby(grid, sender, len(bins) * BIN_M, now_ns)):
        distance_m = math.sqrt(found_m2[index])
        was_heard, in_range = heard[found[index]], distance_m <= safety.range_m
        counts = bins[min(int(distance_m / BIN_M), len(bins) - 1)]
        counts.pairs += 1
        counts.heard += was_heard
        pairs += in_range
        pairs_heard += in_range and was_heard
    for node in listeners:
        heard[node] = False
    safety.totals[0].pairs += pairs
    safety.totals[0].heard += pairs_heard
    return pairs, pairs_heard
