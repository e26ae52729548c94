"""What a node on the 802.11p link makes of its own links, and what its beacons pass on of that.

Lengths are in ranges: multiples of the distance at which an unobstructed signal is just detected.
"""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints, Record, Records
from ..engine.network import Network
from ..kernels import kernel, records, share
from ..links.neighbours import Tables, look
from ..links.settings import Dot11pSettings
from ..mobility.motion import state_at
from ..radio.channel import reach_m
from ..units import NS_PER_S

SECTORS = 16
"""A beacon has a byte for each sector of the compass: the length of its sender's longest good link there."""
LOAD, QUEUE, RETRIES, DEGREE = range(SECTORS, SECTORS + 4)
"""The places of its other four bytes."""
BEACON_FIELDS = SECTORS // 4 + 1

_STEPS = 160
"""A byte's steps in one unit."""
_REMEMBERED_LINKS = 64
_ACK_MEMORY_S = 2.0
_LOAD_MEMORY_S = 0.25
_COLLISIONS = 1.9
"""On a full channel, a link at the edge of range needs e to this power times the attempts. It is a fit."""
_GOOD_ATTEMPTS = 4.0
_LONGEST_GAP = 1.5
"""Between beacons, in intervals."""


class Vicinity(NamedTuple):
    tables: Tables
    busy_ns: Ints
    queued: Ints
    range_m: float
    detection_dbm: float
    slope_db: float
    """The loss over a tenfold distance."""
    interval_s: float
    nodes: Records
    """Each node's moving averages."""
    acks: Records
    """Each node's record of its unicasts, with a slot for each neighbour's number modulo the row's length."""
    links: Records
    """The answer of the latest `judge_links`, in the order of `tables.shown`."""
    digest: Floats


def make_vicinity(network: Network, settings: Dot11pSettings, interval_s: float) -> Vicinity:
    core, count = network.link.core, len(network.tracks)
    range_m, nearer_m = (reach_m(settings, settings.detection_dbm + db, with_rsu=False) for db in (0, 10))
    averages = dict.fromkeys(("load", "queue", "retries", "fading", "blocked"), float)
    measures = ("x", "y", "length", "stretch", "drift_m", "margin_db", "excess_db", "overdue", "attempts")
    return share(
        Vicinity(
            tables=core.tables,
            busy_ns=core.busy_ns,
            queued=core.queues.lengths,
            range_m=range_m,
            detection_dbm=float(settings.detection_dbm),
            slope_db=10 / math.log10(range_m / nearer_m),
            interval_s=float(interval_s),
            nodes=records(count, **averages, degree=int, busy_ns=int, updated_ns=int),
            acks=records((count, _REMEMBERED_LINKS), id=int, retries=float, failures=int, used_ns=int),
            links=records(
                count, **dict.fromkeys((*measures, "quiet_attempts", "used", "retries", "failures"), float)
            ),
            digest=np.zeros(4 * BEACON_FIELDS),
        )
    )


@kernel
def norm(x: float, y: float) -> float:
    return math.sqrt(x * x + y * y)


@kernel
def sector_of(dx: float, dy: float) -> int:
    return int(math.atan2(dy, dx) * SECTORS / (2 * math.pi) + SECTORS + 0.5) % SECTORS


@kernel
def told(vicinity: Vicinity, row: int, place: int) -> float:
    """One byte of the latest beacon from a row of `tables.shown`, or 0 if there has been none."""
    field = vicinity.tables.shown_values[row, place // 4]
    return ((int(field) >> 8 * (place % 4)) & 255) / _STEPS if field > 0 else 0.0


@kernel
def note_unicast(vicinity: Vicinity, node: int, neighbour: int, attempts: int, now_ns: int) -> int:
    """Records a unicast's attempts, which are 0 if it failed. Returns that link's failures in a row."""
    ack, own = vicinity.acks[node, neighbour % _REMEMBERED_LINKS], vicinity.nodes[node]
    retries = attempts - 1.0 if attempts else 8.0
    if ack.id != neighbour or now_ns - ack.used_ns > 2 * _ACK_MEMORY_S * NS_PER_S:
        ack.id, ack.retries, ack.failures = neighbour, retries / 2, 0
    ack.retries += 0.3 * (retries - ack.retries)
    ack.failures, ack.used_ns = 0 if attempts else ack.failures + 1, now_ns
    own.retries += 0.15 * (retries - own.retries)
    return int(ack.failures)


@kernel
def note_load(vicinity: Vicinity, node: int, now_ns: int) -> float:
    """Updates and returns the share of recent time for which a node has found the channel busy."""
    own = vicinity.nodes[node]
    since_ns = now_ns - own.updated_ns
    if since_ns > 0.1 * _LOAD_MEMORY_S * NS_PER_S:
        latest = min((vicinity.busy_ns[node] - own.busy_ns) / since_ns, 1.0)
        own.load += (1 - math.exp(-since_ns / (_LOAD_MEMORY_S * NS_PER_S))) * (latest - own.load)
        own.busy_ns, own.updated_ns = vicinity.busy_ns[node], now_ns
    return float(own.load)


@kernel
def _recall_acks(link: Record, ack: Record, seen: Record, now_ns: int) -> None:
    """Old outcomes fade, and a failure counts for less once the neighbour has been heard again."""
    link.used = link.retries = link.failures = 0.0
    if ack.id == seen.id and ack.used_ns:
        since_s = (now_ns - ack.used_ns) / NS_PER_S
        link.used = math.exp(-since_s / _ACK_MEMORY_S)
        link.retries = link.used * ack.retries
        link.failures = ack.failures * (1.0 if seen.age_s > since_s else 0.3 * link.used)


@kernel
def judge_links(vicinity: Vicinity, node: int, now_ns: int) -> int:
    """Fills `links`, with each neighbour moved on from where it was heard, and returns their number.

    `quiet_attempts` is the number that a frame and its ACK should need, given the margin and the fading.
    `attempts` adds collisions, which grow with the load at both ends and with the link's weakness.
    """
    tables, range_m, slope_db = vicinity.tables, vicinity.range_m, vicinity.slope_db
    x, y, vx, vy = state_at(tables.channel.motion, node, now_ns)
    own = vicinity.nodes[node]
    sharpness = 1 + 11 * math.exp(-own.fading / 0.6)
    count = look(tables, node, now_ns)
    for row in range(count):
        seen, link = tables.shown[row], vicinity.links[row]
        age_s = seen.age_s
        link.x, link.y = (seen.x + seen.vx * age_s) / range_m, (seen.y + seen.vy * age_s) / range_m
        dx, dy = link.x - x / range_m, link.y - y / range_m
        link.length = max(norm(dx, dy), 0.01)
        heard_at = max(norm(seen.x - x + vx * age_s, seen.y - y + vy * age_s) / range_m, 0.01)
        link.stretch = link.length - heard_at
        link.drift_m = age_s * (abs(seen.vx * dy - seen.vy * dx) + abs(vx * dy - vy * dx)) / link.length
        link.overdue = max(age_s / vicinity.interval_s - _LONGEST_GAP, 0.0)
        _recall_acks(link, vicinity.acks[node, seen.id % _REMEMBERED_LINKS], seen, now_ns)
        if seen.wired:
            link.length = link.margin_db = link.excess_db = link.quiet_attempts = link.attempts = 0.0
            continue
        link.excess_db = seen.power_dbm - vicinity.detection_dbm + slope_db * math.log10(heard_at)
        link.margin_db = link.excess_db - slope_db * math.log10(link.length)
        # Only frames that fading lifts over the threshold are heard, so power above the usual is doubted.
        sure_db = link.margin_db - (0.0 if seen.is_rsu and link.excess_db > 6 else max(link.excess_db, 0.0))
        link.quiet_attempts = math.exp(min(2 * math.exp(-0.23 * sharpness * sure_db), 3.0))
        load = (own.load + max(own.load, told(vicinity, row, LOAD))) / 2
        weakness = math.exp(-2.3 * max(sure_db, 0.0) / slope_db)
        link.attempts = link.quiet_attempts * math.exp(_COLLISIONS * load * weakness)
    return count


@kernel
def advertise(vicinity: Vicinity, node: int, now_ns: int) -> None:
    """Updates a node's moving averages, and the fields of its beacons."""
    own, digest = vicinity.nodes[node], vicinity.digest
    for place in range(SECTORS):
        digest[place] = 0.0
    x, y, _, _ = state_at(vicinity.tables.channel.motion, node, now_ns)
    far, lift_db, blocked, own.degree = 0, 0.0, 0, 0
    count = judge_links(vicinity, node, now_ns)
    for row in range(count):
        link = vicinity.links[row]
        blocked += link.excess_db < -6
        if link.length > 0.5:
            far, lift_db = far + 1, lift_db + max(link.excess_db, 0.0)
        if link.overdue + 0.9 < link.quiet_attempts < _GOOD_ATTEMPTS and link.failures < 1:
            sector = sector_of(link.x - x / vicinity.range_m, link.y - y / vicinity.range_m)
            digest[sector] = max(digest[sector], link.length)
            own.degree += 1
    own.fading += far / (far + 6) * (lift_db / max(far, 1) - own.fading)
    own.blocked += count / (count + 6) * (blocked / max(count, 1) - own.blocked)
    own.queue += 0.5 * (vicinity.queued[node] - own.queue)
    own.retries *= 0.9
    digest[LOAD], digest[QUEUE] = note_load(vicinity, node, now_ns), math.log1p(own.queue) / 3
    digest[RETRIES], digest[DEGREE] = own.retries / 5, math.log1p(own.degree) / 3
    for field in range(BEACON_FIELDS):
        packed = 0
        for byte in range(4):
            packed |= min(int(digest[4 * field + byte] * _STEPS + 0.5), 255) << 8 * byte
        vicinity.tables.advertised[node, field] = packed
