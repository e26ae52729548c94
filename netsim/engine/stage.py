"""Everything about a run that is the same for every protocol. Building it checks the run's inputs."""

from typing import NamedTuple

from ..arrays import Floats
from ..errors import InputError
from ..mobility.tracks import Mobility
from ..streams import Stream, stream
from ..traffic.offered import Offered
from .settings import NetworkSettings, OutageSettings
from .sites import rsu_sites
from .wires import Wires

_FARTHEST_M = 100_000
"""More than the width of a city, and less than any UTM easting."""


class Outage(NamedTuple):
    ends: tuple[int, ...]
    """One node, or a wire's two ends as `Wires.find` numbers them."""
    down_s: float
    up_s: float | None


class Stage(NamedTuple):
    duration_s: float
    tracks: Mobility
    """The vehicles, then the RSUs."""
    vehicles: int
    walls: Floats
    wires: Wires
    offered: Offered
    outages: list[Outage]


def build_stage(settings: NetworkSettings, seed: int) -> Stage:
    needed_s = settings.traffic.needed_s
    duration_s = settings.duration_s or (needed_s + 1 if needed_s else 30.0)
    vehicles = settings.mobility.build(duration_s, stream(seed, Stream.MOBILITY), settings.named_nodes)
    rsus, sites = rsu_sites(settings.rsus, vehicles.junctions, vehicles.projection)
    _check_coordinates(settings.rsus.file or "rsus", sites, vehicles)
    for name in filter(vehicles.index.__contains__, rsus):
        raise InputError(f"rsus: a vehicle is named {name}, as an RSU is")
    tracks = vehicles.with_fixed(rsus, sites)
    wires = Wires(settings.rsus, rsus, len(vehicles), settings.link.queue_frames)
    offered = settings.traffic.build(tracks, len(vehicles), duration_s, stream(seed, Stream.TRAFFIC))
    if late_s := [outage.down_s for outage in settings.outages if outage.down_s >= duration_s]:
        raise InputError(f"outages.down_s: {late_s[0]:g} s is not before the run's end at {duration_s:g} s")
    outages = [
        Outage(_ends(outage, tracks, wires), outage.down_s, outage.up_s) for outage in settings.outages
    ]
    walls = settings.buildings.walls(settings.mobility, tracks.projection)
    _check_coordinates(settings.buildings.file or "buildings", walls[:, :2], vehicles)
    return Stage(duration_s, tracks, len(vehicles), walls, wires, offered, outages)


def _check_coordinates(source: object, points: Floats, vehicles: Mobility) -> None:
    """Refuses sites or corners that cannot be in the vehicles' coordinates, and so would have no effect."""
    if not len(points) or not len(vehicles):
        return
    low, high = points.min(axis=0), points.max(axis=0)
    if 0 < (high - low).max() < 1:
        raise InputError(f"{source}: all lies within one metre, so x and y look like degrees")
    axes = vehicles.x_m, vehicles.y_m
    gap_m = max(max(low[k] - axis.max(), axis.min() - high[k]) for k, axis in enumerate(axes))
    if gap_m > _FARTHEST_M:
        where = f"({vehicles.x_m[0]:.0f}, {vehicles.y_m[0]:.0f})"
        raise InputError(
            f"{source}: lies {gap_m / 1000:,.0f} km or more from the vehicles, which are near {where}; "
            "use the same coordinates for both"
        )


def _ends(outage: OutageSettings, tracks: Mobility, wires: Wires) -> tuple[int, ...]:
    if outage.wire:
        ends = wires.find(outage.wire, "outages.wire")
        if not wires.laid[ends]:
            raise InputError(f"outages.wire: there is no wire between {outage.wire[0]} and {outage.wire[1]}")
        return ends
    if outage.node not in tracks.index:
        raise InputError(f"outages.node: there is no node {outage.node!r}")
    return (tracks.index[outage.node],)
