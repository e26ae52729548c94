"""Follows each packet from one decision to the next, and says what every decision earned."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from pydantic import Field

from ..engine.packet import Packet
from ..engine.simulation import Simulation
from ..engine.tracer import Tracer
from ..settings import Settings
from .observer import Choices


class Reward(Settings):
    """What a routing decision earns. The defaults ask for the least delay and no losses."""

    time_cost_per_ms: float = 0.02
    """Charged for the time until the packet's next decision, or its end."""
    wait_cost: float = 0
    """Charged in place of that for each wait."""
    wait_cost_per_s: float = 0
    """Charged for a wait's length too."""
    attempt_cost: float = 0
    """Charged for each transmission by radio, which takes time from other packets too."""
    congestion_cost: float = 0
    """Added to that, times the cube of the channel's load at the sender."""
    break_attempts: float = 0
    """A failed hop counts for this many transmissions more, as it may leave a second copy under way."""
    progress_per_m: float = 0
    """Paid for coming nearer to the destination, on every hop but the last."""
    delivery: float = 0
    """Paid for the last hop."""
    delivery_cost_per_ms: float = 0
    """Charged on the last hop for the packet's whole delay."""
    failure_cost: float = 5
    """Charged when the packet is dropped."""
    hop_limit_fails: bool = False
    """Whether that goes for the hop limit too. It suits features that tell how many hops have been made."""
    discount: float = Field(0.99, ge=0, le=1)
    """The weight of the next decision's value."""


class Decision(NamedTuple):
    node: int
    choices: Choices
    action: int


class Step(NamedTuple):
    packet: int
    decision: Decision
    reward: float
    following: Decision | None
    """The packet's next decision, at any node. None if it was delivered or dropped."""


@dataclass(slots=True)
class _Open:
    decision: Decision
    made_ns: int
    waited_ns: int
    distance_m: float
    cost: float = 0


class Journeys(Tracer):
    """A tracer that gathers `steps`. The protocol must call `decide`, `charge` and `deliver`.

    A decision that is cut short by the hop limit, a duplicate's drop or the run's end makes no step.
    """

    def __init__(self, reward: Reward) -> None:
        self._reward = reward
        self._open: dict[tuple[int, int, int], _Open] = {}
        """Each decision that awaits its outcome, by packet, hops and node."""
        self._closed: dict[tuple[int, int, int], int] = {}
        """Where in `steps` each decision that has its outcome is."""
        self.steps: list[Step] = []

    def start(self, simulation: Simulation) -> None:
        self._clock, self._state_of = simulation.clock, simulation.network.state_of

    def decide(self, packet: Packet, decision: Decision) -> None:
        distance_m = math.dist(self._state_of(decision.node)[:2], self._state_of(packet.dst)[:2])
        if earlier := self._close(packet, decision.node):
            made, reward, before_m = earlier
            reward += self._reward.progress_per_m * (before_m - distance_m)
            self.steps.append(Step(packet.id, made, reward, decision))
        self._open[packet.id, packet.hops, decision.node] = _Open(
            decision, self._clock.now, packet.waited_ns, distance_m
        )

    def charge(self, packet: Packet, sender: int, attempts: float) -> None:
        """Charges a hop's transmissions. Its sender knows them last, often after the packet has moved on."""
        key = packet.id, packet.hops, sender
        if found := self._open.get(key):
            found.cost += attempts * self._price(found.decision)
        elif (index := self._closed.get(key)) is not None:
            step = self.steps[index]
            self.steps[index] = step._replace(reward=step.reward - attempts * self._price(step.decision))

    def _price(self, decision: Decision) -> float:
        return self._reward.attempt_cost + self._reward.congestion_cost * decision.choices.load**3

    def link_break(self, sender: int, receiver: int, packet: Packet | None, attempts: int) -> None:
        if packet:
            self.charge(packet, sender, attempts + self._reward.break_attempts)

    def deliver(self, packet: Packet) -> None:
        delay_ms = (self._clock.now - packet.created_ns) / 1e6
        self._end(packet, packet.dst, self._reward.delivery - self._reward.delivery_cost_per_ms * delay_ms)

    def drop(self, packet: Packet, node: int, reason: str) -> None:
        if reason == "duplicate" or (reason == "hop_limit" and not self._reward.hop_limit_fails):
            self._open.pop((packet.id, packet.hops - 1, packet.previous or 0), None)
        else:
            self._end(packet, node, -self._reward.failure_cost)

    def _end(self, packet: Packet, node: int, last_reward: float) -> None:
        if earlier := self._close(packet, node):
            self.steps.append(Step(packet.id, earlier[0], earlier[1] + last_reward, None))

    def _close(self, packet: Packet, node: int) -> tuple[Decision, float, float] | None:
        """The decision that led here, at this node or the one before, with its reward so far and distance."""
        key = packet.id, packet.hops, node
        if key not in self._open and packet.previous is not None:
            key = packet.id, packet.hops - 1, packet.previous
        if (found := self._open.pop(key, None)) is None:
            return None
        self._closed[key] = len(self.steps)
        reward, waited_ms = self._reward, (packet.waited_ns - found.waited_ns) / 1e6
        cost = reward.time_cost_per_ms * ((self._clock.now - found.made_ns) / 1e6 - waited_ms)
        cost += reward.wait_cost * (waited_ms > 0) + reward.wait_cost_per_s * waited_ms / 1e3 + found.cost
        return found.decision, -cost, found.distance_m
