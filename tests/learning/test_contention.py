"""`marl` and `lookahead` on the 802.11p link."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from netsim import InputError, Simulation
from netsim.experiments.kinds import load_scenario
from netsim.learning import Decision, Journeys, Reward, Worlds
from netsim.learning.observer import WAIT
from netsim.learning.prospects import NAMES
from netsim.protocols.lookahead import Lookahead
from netsim.protocols.marl import SHIPPED, Marl
from netsim.protocols.qrouting import QRouting
from netsim.testing import Bench

AIR = {"model": "80211p"}
RANGE_M = 254.8
both = pytest.mark.parametrize("protocol", [Marl, Lookahead])


def settled(protocol, nodes, link=AIR, **rest):
    bench = Bench(protocol, nodes, link=link, **rest)
    bench.run(5)
    return bench


class Watched(Lookahead):
    def choose(self, packet, choices):
        self.choices = choices
        return 0

    def sees(self, neighbour):
        return dict(zip(NAMES, self.choices.features[list(self.choices.ids).index(neighbour)], strict=True))


@both
def test_a_packet_gets_around_a_void_and_out_of_a_dead_end(protocol):
    around = {"A": (0, 200), "B": (150, 350), "C": (380, 350), "E": (570, 220)}
    bench = settled(protocol, {"S": (0, 0), "trap": (200, -60), "D": (600, 0), **around})
    trip = bench.send("S", "D")
    assert trip.fate == "delivered"
    assert trip.path[-3:] == ["C", "E", "D"]


@both
def test_a_packet_waits_out_a_short_gap(protocol):
    bench = settled(protocol, {"S": (0, 0), "D": (400, 0), "ferry": (200, 5000)})
    trip = bench.send("S", "D", wait_s=0.1)
    bench.move("ferry", (200, 0))
    bench.run(3)
    assert trip.path[-2:] == ["ferry", "D"]


@both
def test_a_packet_with_nowhere_to_go_is_given_up_after_all_its_waits(protocol):
    bench = settled(protocol, {"S": (0, 0), "D": (1000, 0)})
    assert bench.send("S", "D").reason == "gave_up"
    assert bench.now_s == pytest.approx(5 + 8.15)


@both
def test_a_failed_hop_is_routed_again(protocol):
    bench = settled(protocol, {"S": (0, 0), "A": (200, 40), "B": (200, -40), "D": (400, 0)})
    first = bench.send("S", "D").path[1]
    bench.down(first)
    assert bench.send("S", "D").path == ["S", *({"A", "B"} - {first}), "D"]


@both
def test_wires_bridge_a_gap(protocol):
    bench = settled(protocol, {"S": (0, 0), "D": (2000, 0)}, rsus={"in": (-100, 0), "out": (2100, 0)})
    assert bench.send("S", "D").path == ["S", "in", "out", "D"]


@both
def test_fading_makes_two_short_hops_better_than_one_long_one(protocol):
    nodes = {"S": (0, 0), "R": (140, 0), "D": (280, 0)}
    bench = settled(protocol, nodes, AIR | {"nakagami_m": 1})
    paths = [bench.send("S", "D").path for _ in range(20)]
    assert paths.count(["S", "R", "D"]) >= 17


def test_a_beacon_tells_how_far_its_sender_reaches():
    bench = settled(Watched, {"S": (0, 0), "A": (200, 0), "B": (350, 0), "D": (550, 0)})
    bench.send("S", "D")
    seen = bench["S"].sees(bench.id("A"))
    assert seen["progress"] / 2 == pytest.approx(200 / RANGE_M, abs=0.001)
    assert seen["onward_progress"] / 2 == pytest.approx(150 / RANGE_M, abs=1 / 160)
    assert seen["covers_destination"] == 0


@pytest.mark.parametrize(("model", "extra_bytes"), [("80211p", 20), ("shannon", 0)])
def test_what_beacons_carry_counts_on_the_air(model, extra_bytes):
    plain, ours = (
        Bench(protocol, {"A": (0, 0)}, link={"model": model}).simulation.link.core.hello.bytes
        for protocol in (QRouting, Marl)
    )
    assert ours == plain + extra_bytes


def test_the_policy_for_contention_is_refused_on_another_link():
    with pytest.raises(InputError, match="80211p"):
        Bench(Marl, {"A": (0, 0)}, options={"policy": str(SHIPPED["80211p"])})


@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.lists(st.tuples(*[st.integers(0, 6).map(lambda step: 90 * step)] * 2), min_size=2, max_size=14))
def test_choices_are_distinct_and_finite_even_among_nodes_at_one_spot(places):
    bench = settled(Watched, {str(number): place for number, place in enumerate(places)})
    assert bench.send("0", "1").fate != "in_flight"
    ids, features = bench["0"].choices[:2]
    assert len(set(ids)) == len(ids) <= 10
    assert np.isfinite(features).all()


def pair(apart_m, **changes):
    """Two vehicles that send to each other under fading, and whose safety messages load the channel."""
    changes |= {"case": "city", "mobility": {"positions": [[0, 0], [apart_m, 0]]}}
    return Worlds(scenario="practice", set=changes).points[0]


def test_the_load_is_the_share_of_the_time_that_frames_are_on_the_air():
    """A safety message of 1,000 bytes takes 1.424 ms, so two senders at 100 Hz fill 28.5%."""
    quiet = {"link.nakagami_m": 0, "traffic.flows": 1, "traffic.packets_per_s": 2}
    loads = []

    class Meter(Lookahead):
        def choose(self, packet, choices):
            loads.append(choices.load)
            return 0

    Simulation(pair(50, beacons={"rate_hz": 100, "bytes": 1000}, **quiet), Meter).run()
    assert loads
    assert loads == pytest.approx([0.285] * len(loads), abs=0.02)


def test_every_transmission_and_wait_is_charged_to_the_decision_that_caused_it():
    prices = {"attempt_cost": 1, "congestion_cost": 1000, "break_attempts": 3}
    waiting = {"wait_cost": 5, "wait_cost_per_s": 70}
    journeys = Journeys(Reward(time_cost_per_ms=0, failure_cost=0, **prices, **waiting))
    loads, hops, waits_s = {}, [], []

    class Learner(Lookahead):
        def choose(self, packet, choices):
            action = 0 if packet.id in loads else list(choices.ids).index(WAIT)
            journeys.decide(packet, Decision(self.node.id, choices, action))
            loads[packet.id] = choices.load
            return action

        def after(self, delay_s, action, *args):
            if action == self._wake:
                waits_s.append(delay_s)
            return super().after(delay_s, action, *args)

        def acknowledged(self, neighbour, packet, tries):
            journeys.charge(packet, self.node.id, tries)
            hops.append((tries, loads[packet.id]))

        def link_failed(self, neighbour, packet):
            hops.append((7 + 3, loads[packet.id]))
            super().link_failed(neighbour, packet)

        def delivered(self, packet):
            journeys.deliver(packet)

    Simulation(pair(170, duration_s=20), Learner, tracer=journeys).run()
    assert {1, 2, 10} <= {tries for tries, _ in hops}
    sending = math.fsum(tries * (1 + 1000 * load**3) for tries, load in hops)
    holding = 5 * len(waits_s) + 70 * math.fsum(waits_s)
    assert -math.fsum(step.reward for step in journeys.steps) == pytest.approx(sending + holding)


@both
def test_an_overloaded_network_delivers_more_when_packets_may_wait(protocol):
    class Impatient(protocol):
        def choose(self, packet, choices):
            action = super().choose(packet, choices)
            return int(np.argmax(choices.ids != WAIT)) if choices.ids[action] == WAIT else action

    flood = {"traffic.start_s": 2, "traffic.packets_per_s": 12, "duration_s": 5}
    world = Worlds(scenario="practice", set={"case": "grid-dense", **flood}).points[0]
    ours, theirs = (Simulation(world, cls).run().metrics for cls in (protocol, Impatient))
    assert ours["mac_frames"] < theirs["mac_frames"]
    assert ours["delivered"] > 1.1 * theirs["delivered"]


def test_the_suite_shares_no_map_or_seed_with_practice():
    def maps(scenario):
        sources = (point.settings.mobility for point in scenario.points)
        return {source.file or source.generator for source in sources}

    suite, practice = load_scenario("challenge"), load_scenario("practice")
    assert not maps(suite) & maps(practice)
    assert not set(suite.seeds) & set(practice.seeds)
