"""The `contention` feature set, for the 802.11p link: fading, collisions, queues and stale beacons."""

import math
from typing import NamedTuple

import numpy as np

from ..engine.packet import Packet
from ..engine.protocol import BeaconProtocol
from ..errors import InputError
from ..kernels import direct
from ..links.settings import Dot11pSettings
from ..units import NS_PER_S
from .observer import Choices, Observer
from .prospects import HEADWAY, NAMES, SHORTLIST, Places, Rule, list_choices, make_prospects
from .vicinity import BEACON_FIELDS, advertise, make_vicinity, note_unicast

_WAITS_S = (0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0)
"""A packet's first wait, its second, and so on. To choose one more is to give up."""
_TRAIL_PLACES = 16
_WARNING_S = 1.5
"""How long a node goes on heeding the trail of a packet that was astray."""
_REMEMBERED_PACKETS = 256
_MOST_FAILURES = 2
_NOWHERE: Places = np.zeros(0, complex)


class Quest(NamedTuple):
    """A packet's header. Places and lengths are in ranges."""

    target: complex
    """Where the destination was when the packet set out."""
    nearest: float = math.inf
    """The least way that it has had left."""
    trail: tuple[complex, ...] = ()
    """The places of its latest holders, back to the one that made that headway."""
    astray: int = 0
    """The hops since then."""
    wandered: int = 0
    """The hops since then, or since its last wait."""
    waits: int = 0

    @property
    def size_bytes(self) -> int:
        # A sequence number, the target, `nearest`, the three counts and the trail's length, the sender's
        # position and velocity, and its forerunners' places as 16-bit offsets.
        return 2 + 8 + 2 + 4 + 12 + 4 * (len(self.trail) - 1)


class _Workshop:
    """The arrays and kernels that all nodes of one run use in turn."""

    def __init__(self, protocol: BeaconProtocol, rule: Rule) -> None:
        network = protocol._network
        if not isinstance(settings := network.link.settings, Dot11pSettings):
            raise InputError('a policy with features = "contention" needs link.model = "80211p"')
        self.vicinity = vicinity = make_vicinity(network, settings, protocol.options.beacon_interval_s)
        backbone = network.vehicles + np.flatnonzero(network.wires.laid.any(axis=1))
        self.prospects = make_prospects(vicinity, rule, backbone)
        self.list_choices = direct(list_choices, self.prospects, 0, _NOWHERE, _NOWHERE, *_blanks(), 0)
        self.advertise = direct(advertise, vicinity, 0, 0)
        self.note_unicast = direct(note_unicast, vicinity, 0, 0, 0, 0)


def _blanks() -> tuple[np.ndarray, np.ndarray]:
    return np.empty(SHORTLIST + 1, np.int64), np.zeros((SHORTLIST + 1, len(NAMES)), np.float32)


class Contention(Observer):
    """A shortlist of neighbours and the choice to wait, with the rule's favourite first."""

    names = NAMES
    ranked = True
    beacon_fields = BEACON_FIELDS
    overhears_data = True
    rule = Rule()

    def __init__(self, protocol: BeaconProtocol) -> None:
        super().__init__(protocol)
        shared = self._network.shared
        if _Workshop not in shared:
            shared[_Workshop] = _Workshop(protocol, self.rule)
        self._shop: _Workshop = shared[_Workshop]
        self._clock, self._held = self._network.clock, self._network.buffers[self._node.id]
        self._passed: dict[int, tuple[int, float]] = {}
        """The hops and the `nearest` of each packet that has been here lately."""
        self._warnings: dict[int, tuple[Places, int]] = {}
        """By destination, the latest long trail and when it came."""
        protocol.every(protocol.options.beacon_interval_s, self._advertise)

    def _advertise(self) -> None:
        self._shop.advertise(self._shop.vicinity, self._node.id, self._clock._now)

    def is_duplicate(self, packet: Packet) -> bool:
        """A copy that comes back has made more hops, and has not forgotten how near it has been."""
        passed = self._passed.get(packet.id)
        return passed is not None and (packet.hops <= passed[0] or packet.header.nearest > passed[1])

    def acknowledged(self, neighbour: int, attempts: int) -> None:
        self._shop.note_unicast(self._shop.vicinity, self._node.id, neighbour, attempts, self._clock._now)

    def failed(self, neighbour: int) -> bool:
        shop = self._shop
        return (
            shop.note_unicast(shop.vicinity, self._node.id, neighbour, 0, self._clock._now) >= _MOST_FAILURES
        )

    def observe(self, packet: Packet) -> Choices:
        shop, now_ns = self._shop, self._clock._now
        if packet.header is None:
            packet.header = Quest(complex(*self._node.locate(packet.dst)) / shop.vicinity.range_m)
        target, nearest, trail, astray, wandered, waits = packet.header
        warned, warned_ns = self._warnings.get(packet.dst, (_NOWHERE, 0))
        warning = math.exp((warned_ns - now_ns) / (_WARNING_S * NS_PER_S))
        held_alike = sum(other.dst == packet.dst for other in self._held)
        counts = packet.dst, packet.bytes, packet.hops, waits, wandered, astray, len(self._held), held_alike
        shop.prospects.packet[0] = *counts, nearest, warning, target, 0, 0, 0, 0
        places, (ids, features) = np.array(trail, complex), _blanks()
        count, here, remaining, load = shop.list_choices(
            shop.prospects, self._node.id, places, warned, ids, features, now_ns
        )
        if remaining < nearest - HEADWAY:
            onward = Quest(target, remaining, (here,), 1, 1, waits)
        else:
            onward = Quest(
                target, nearest, (*trail[1 - _TRAIL_PLACES :], here), astray + 1, wandered + 1, waits
            )
            if astray > 1:
                self._warnings[packet.dst] = places, now_ns
        self._passed[packet.id] = packet.hops, onward.nearest
        if len(self._passed) > _REMEMBERED_PACKETS:
            del self._passed[next(iter(self._passed))]
        return Choices(ids[:count], features[:count], onward, load=load)

    def wait_s(self, packet: Packet) -> float | None:
        quest: Quest = packet.header
        packet.header = quest._replace(wandered=0, waits=quest.waits + 1)
        return _WAITS_S[quest.waits] if quest.waits < len(_WAITS_S) else None
