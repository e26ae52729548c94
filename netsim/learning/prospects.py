"""A packet's choices on the 802.11p link: ranked by a rule, then described for a network.

Places are complex numbers, in ranges. Costs are in attempts: transmissions of the packet.
"""

import math
from collections import namedtuple
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import Ints, Record, Records
from ..kernels import kernel, records, share
from ..mobility.motion import state_at
from .networks import Floats32
from .observer import WAIT
from .vicinity import (
    DEGREE,
    LOAD,
    QUEUE,
    RETRIES,
    SECTORS,
    Vicinity,
    judge_links,
    norm,
    note_load,
    sector_of,
    told,
)

Places = NDArray[np.complex128]

SHORTLIST = 9
"""The most neighbours among a packet's choices. To wait is one choice more."""
HEADWAY = 0.04
"""A packet makes headway when it comes this much nearer than it has ever been."""
_WIRE = 0.15
"""The length that a wire counts for."""
_COMPASS = np.exp(2j * np.pi * np.arange(SECTORS) / SECTORS)

INPUTS = {
    "geometry": ("length", "progress", "straight_progress", "headway", "remaining", "is_destination"),
    "signal": ("attempts", "margin", "excess", "quality", "fading", "blocked"),
    "staleness": ("age", "overdue", "stretch", "drift"),
    "acks": ("used", "retries", "failures", "own_retries"),
    "reach": ("onward_progress", "covers_destination", "degree", "own_degree"),
    "congestion": ("load", "queue", "its_retries", "own_load", "own_queue", "bytes"),
    "trail": ("crowding", "novelty", "astray", "dead_end", "others_astray"),
    "backhaul": ("is_rsu", "wired", "shortcut"),
    "rule": ("regret", "is_favourite"),
    "waiting": ("is_wait", "waits", "wandered", "hops", "held", "held_alike"),
}
"""The features in their order, by what they tell of."""
NAMES = tuple(name for group in INPUTS.values() for name in group)
_FEATURES = len(NAMES)
_Columns = namedtuple("_Columns", NAMES)  # type: ignore[misc]
_AT: Any = _Columns._make(range(_FEATURES))


class Rule(NamedTuple):
    """The weights of the hand-written cost of a choice, tuned in the `practice` scenario."""

    hop: float = 0.7
    """For each hop that does not end at the destination."""
    per_range: float = 2.0
    """For each range left to go. The next two add to it, for each dB of fading and for a full channel."""
    fading: float = 0.8
    load: float = 7.0
    onward: float = 0.4
    """The share of that way that is measured from the neighbour's best neighbour."""
    overdue: float = 2.0
    drift: float = 0.15
    retries: float = 0.5
    failures: float = 5.0
    queue: float = 1.0
    crowding: float = 1.5
    dead_end: float = 0.5
    wait: float = 12.0
    """Waiting costs this much more than the way from here."""
    patience: float = 0.8
    """That falls by this for each hop that the packet has wandered."""
    backlog: float = 2.0
    """It falls by this for each frame in the node's queue."""
    shedding: float = 12.0
    """And by this for each range left to go, times the cube of the load."""


class Prospects(NamedTuple):
    vicinity: Vicinity
    rule: Rule
    backbone: Ints
    """The RSUs that have a wire."""
    packet: Records
    rows: Records


def make_prospects(vicinity: Vicinity, rule: Rule, backbone: Ints) -> Prospects:
    counts = dict.fromkeys(("dst", "bytes", "hops", "waits", "wandered", "astray", "held", "held_alike"), int)
    found = {"here": complex, "remaining": float, "entry": complex, "beyond_entry": float}
    packet = records(1, **counts, nearest=float, warning=float, target=complex, **found)
    measures = ("cost", "rank", "remaining", "onward", "crowding", "novelty", "dead_end")
    rows = records(len(vicinity.links), **dict.fromkeys(measures, float))
    return share(Prospects(vicinity, rule, backbone, packet, rows))


@kernel
def _gap(a: complex, b: complex) -> float:
    return norm(a.real - b.real, a.imag - b.imag)


@kernel
def _place(vicinity: Vicinity, node: int, now_ns: int) -> complex:
    x, y, _, _ = state_at(vicinity.tables.channel.motion, node, now_ns)
    return complex(x / vicinity.range_m, y / vicinity.range_m)


@kernel
def _find_backbone(prospects: Prospects, now_ns: int) -> None:
    """Finds the RSU at which the packet would get on the wires, and the way that is left from there."""
    packet, nearest = prospects.packet[0], math.inf
    packet.beyond_entry = math.inf
    for rsu in prospects.backbone:
        site = _place(prospects.vicinity, rsu, now_ns)
        packet.beyond_entry = min(packet.beyond_entry, _WIRE + _gap(site, packet.target))
        if _gap(site, packet.here) < nearest:
            packet.entry, nearest = site, _gap(site, packet.here)


@kernel
def _remaining(packet: Record, place: complex) -> float:
    return float(min(_gap(place, packet.target), _gap(place, packet.entry) + packet.beyond_entry))


@kernel
def _crowding(trail: Places, place: complex) -> float:
    """About how many of a trail's places are close to one."""
    total = 0.0
    for index in range(len(trail)):
        step = trail[index] - place
        total += max(1 - 2.5 * (step.real**2 + step.imag**2), 0.0) ** 4
    return total


@kernel
def _weigh(prospects: Prospects, index: int, per_range: float, trail: Places, warned: Places) -> None:
    """Finds what lies beyond one neighbour, and its cost."""
    vicinity, rule, packet = prospects.vicinity, prospects.rule, prospects.packet[0]
    link, row = vicinity.links[index], prospects.rows[index]
    place = complex(link.x, link.y)
    row.cost = (
        link.attempts + rule.overdue * link.overdue / max(link.attempts, 1.0) + rule.drift * link.drift_m
    )
    row.cost += rule.retries * link.retries + rule.failures * link.failures
    row.remaining = row.onward = row.crowding = row.dead_end = 0.0
    row.novelty = 1.0
    if vicinity.tables.shown[index].id == packet.dst:
        return
    row.remaining, row.crowding = _remaining(packet, place), _crowding(trail, place)
    row.dead_end = packet.warning * _crowding(warned, place)
    for visited in trail:
        row.novelty = min(row.novelty, _gap(visited, place))
    row.onward = row.remaining + 1
    for sector in range(SECTORS):
        reach = told(vicinity, index, sector)
        if reach:
            tip = place + _COMPASS[sector] * min(reach, row.remaining)
            onward = _remaining(packet, tip)
            if onward < row.onward:
                row.onward = min(row.onward, onward + 0.5 * _crowding(trail, tip))
    row.cost += rule.hop + per_range * ((1 - rule.onward) * row.remaining + rule.onward * (row.onward + 0.6))
    row.cost += rule.crowding * (row.crowding + (row.novelty < 0.03)) + rule.dead_end * row.dead_end
    row.cost += rule.queue * told(vicinity, index, QUEUE)


@kernel
def _describe_holder(prospects: Prospects, node: int, warned: int, out: Floats32) -> None:
    """Writes the features that all choices share. These alone describe the choice to wait."""
    packet, own = prospects.packet[0], prospects.vicinity.nodes[node]
    straight = _gap(packet.here, packet.target)
    for column, value in (
        (_AT.headway, max(packet.nearest - packet.remaining, -3.0)),
        (_AT.remaining, math.log1p(packet.remaining) - 1),
        (_AT.fading, min(own.fading, 6.0) / 2 - 0.5),
        (_AT.blocked, 3 * own.blocked),
        (_AT.own_retries, own.retries / 2),
        (_AT.own_degree, math.log1p(own.degree) - 2),
        (_AT.own_load, 3 * own.load - 1),
        (_AT.own_queue, math.log1p(prospects.vicinity.queued[node])),
        (_AT.bytes, min(packet.bytes / 512, 3.0) - 1),
        (_AT.astray, math.log1p(packet.astray)),
        (_AT.others_astray, packet.warning * warned / 6),
        (_AT.shortcut, min(straight - packet.remaining, 2.0)),
        (_AT.waits, packet.waits / 4),
        (_AT.wandered, min(packet.wandered, 24) / 8),
        (_AT.held, math.log1p(packet.held) / 2),
        (_AT.held_alike, math.log1p(packet.held_alike) / 2),
        (_AT.hops, min(packet.hops, 255) / 96),
    ):
        out[column] = value


@kernel
def _describe_neighbour(prospects: Prospects, index: int, out: Floats32) -> None:
    vicinity, packet = prospects.vicinity, prospects.packet[0]
    seen, link, row = vicinity.tables.shown[index], vicinity.links[index], prospects.rows[index]
    ahead = packet.target - complex(link.x, link.y)
    straight, sector = norm(ahead.real, ahead.imag), sector_of(ahead.real, ahead.imag)
    for column, value in (
        (_AT.length, 2 * min(link.length, 2.0)),
        (_AT.progress, 2 * min(max(packet.remaining - row.remaining, -2.0), 2.0)),
        (_AT.straight_progress, min(max(_gap(packet.here, packet.target) - straight, -2.0), 2.0)),
        (_AT.headway, min(max(packet.nearest - row.remaining, -3.0), 2.0)),
        (_AT.remaining, math.log1p(row.remaining) - 1),
        (_AT.is_destination, 1.0 * (seen.id == packet.dst)),
        (_AT.attempts, math.log(max(link.attempts, 0.5))),
        (_AT.margin, 2 * link.margin_db / (4 + abs(link.margin_db))),
        (_AT.excess, min(max(link.excess_db / 5, -3.0), 3.0)),
        (_AT.quality, 3 * seen.quality - 2),
        (_AT.age, min(seen.age_s, 3.0)),
        (_AT.overdue, math.sqrt(min(link.overdue, 4.0))),
        (_AT.stretch, min(max(8 * link.stretch, -2.0), 2.0)),
        (_AT.drift, min(link.drift_m / 10, 3.0)),
        (_AT.used, link.used),
        (_AT.retries, link.retries / 2),
        (_AT.failures, 2 * link.failures),
        (_AT.onward_progress, 2 * max(row.remaining - row.onward, -1.0)),
        (_AT.covers_destination, min(max(1 + 4 * (told(vicinity, index, sector) - straight), 0.0), 1.5)),
        (_AT.degree, 3 * told(vicinity, index, DEGREE) - 2),
        (_AT.load, 3 * told(vicinity, index, LOAD) - 1),
        (_AT.queue, 3 * told(vicinity, index, QUEUE)),
        (_AT.its_retries, 2.5 * told(vicinity, index, RETRIES)),
        (_AT.crowding, 1.5 * math.log1p(row.crowding)),
        (_AT.novelty, 2 * math.sqrt(row.novelty) - 2),
        (_AT.dead_end, math.log1p(row.dead_end)),
        (_AT.is_rsu, 1.0 * seen.is_rsu),
        (_AT.wired, 1.0 * seen.wired),
    ):
        out[column] = value


@kernel
def _take_best(prospects: Prospects, count: int) -> int:
    """The best neighbour still on offer. Those close to it fall in rank, so that the choices are unlike."""
    links, rows, best = prospects.vicinity.links, prospects.rows, 0
    for index in range(count):
        if rows[index].rank < rows[best].rank:
            best = index
    for index in range(count):
        square = (links[index].x - links[best].x) ** 2 + (links[index].y - links[best].y) ** 2
        rows[index].rank += max(1.5 - 15 * square, 0.0)
    rows[best].rank = math.inf
    return best


@kernel
def list_choices(
    prospects: Prospects, node: int, trail: Places, warned: Places, ids: Ints, out: Floats32, now_ns: int
) -> tuple[int, complex, float, float]:
    """Fills `ids` and the zeroed `out` for `prospects.packet`, with the rule's own choice first.

    Returns their length, the holder's place, the way that is left from there, and its load.
    """
    vicinity, rule, packet = prospects.vicinity, prospects.rule, prospects.packet[0]
    packet.here = _place(vicinity, node, now_ns)
    _find_backbone(prospects, now_ns)
    packet.remaining = _remaining(packet, packet.here)
    if packet.remaining < packet.nearest - HEADWAY:
        packet.nearest, packet.astray, packet.wandered, trail = packet.remaining, 0, 0, trail[-1:]
    load = note_load(vicinity, node, now_ns)
    per_range = rule.per_range + rule.fading * min(vicinity.nodes[node].fading, 3.0) + rule.load * load
    count, least = judge_links(vicinity, node, now_ns), math.inf
    for index in range(count):
        _weigh(prospects, index, per_range, trail, warned)
        prospects.rows[index].rank = prospects.rows[index].cost
        least = min(least, prospects.rows[index].cost)
    choices = min(count, SHORTLIST) + 1
    wait_cost = (per_range - rule.shedding * load**3) * packet.remaining + rule.wait
    wait_cost -= rule.patience * packet.wandered + rule.backlog * vicinity.queued[node]
    wait, least = 0 if wait_cost < least else choices - 1, min(least, wait_cost)
    _describe_holder(prospects, node, len(warned), out[wait])
    for choice in range(choices):
        if choice != wait:
            index = _take_best(prospects, count)
            ids[choice] = vicinity.tables.shown[index].id
            for column in range(_FEATURES):
                out[choice, column] = out[wait, column]
            _describe_neighbour(prospects, index, out[choice])
            out[choice, _AT.regret] = math.log1p(prospects.rows[index].cost - least)
    ids[wait], out[wait, _AT.is_wait], out[wait, _AT.regret] = WAIT, 1.0, math.log1p(wait_cost - least)
    out[0, _AT.is_favourite] = 1.0
    return choices, packet.here, packet.remaining, load
