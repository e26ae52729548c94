"""Expected times follow from IEEE 802.11p: slot 13, SIFS 32, DIFS 58 and EIFS 178 us."""

from typing import NamedTuple

import numpy as np
import pytest

from netsim import NetworkSettings, Simulation
from netsim.engine.tracer import Tracer
from netsim.links.dot11p.coding import airtime_ns, log_survival
from netsim.protocols.direct import Direct
from netsim.testing import Bench

DATA_US, ACK_US = 812, 64
"""The airtimes of 512 bytes of payload, and of an ACK."""


class Note(NamedTuple):
    size_bytes: int = 512


class Listener(Direct):
    def start(self):
        self.heard, self.failures, self.attempts, self.arrivals = [], [], [], 0

    def receive(self, message, sender):
        self.heard.append((sender, round(self.now_s * 1e6, 3)))

    def delivered(self, packet):
        self.arrivals += 1

    def acknowledged(self, neighbour, packet, attempts):
        self.attempts.append(attempts)

    def link_failed(self, neighbour, packet):
        self.failures.append(neighbour)
        super().link_failed(neighbour, packet)


def line(seed=1, link=None, **x_m):
    nodes = {name: (x, 0) for name, x in x_m.items()}
    return Bench(Listener, nodes, link={"model": "80211p"} | (link or {}), seed=seed)


def shout(bench, name, at_us=0, size=512):
    bench[name].after(at_us / 1e6 - bench.now_s, bench[name].broadcast, Note(size))


def test_airtimes_are_those_of_ns3():
    assert airtime_ns(512 + 64) == DATA_US * 1000
    assert airtime_ns(14) == ACK_US * 1000


@pytest.mark.parametrize(
    ("sinr_db", "size", "expected"),
    [
        (3.5, 1458, 1 - 0.3008),
        (3.5, 729, (1 - 0.3008) ** 0.5),
        (2.25, 32, 1 - 0.21755),
        (-3, 32, 0),
        (6.1, 999, 1),
    ],
)
def test_errors_follow_the_table_scaled_by_length(sinr_db, size, expected):
    assert np.exp(log_survival(10 ** (sinr_db / 10), size * 8000 // 6 + 1)) == pytest.approx(expected)


def test_a_frame_on_an_idle_medium_waits_one_difs():
    assert line(A=0, B=100).send("A", "B").delay_ms == pytest.approx((58 + DATA_US) / 1e3)


@pytest.mark.parametrize(("distance_m", "fate"), [(254.7, "delivered"), (254.9, "dropped")])
def test_preamble_detection_sets_the_range(distance_m, fate):
    assert line(A=0, B=distance_m).send("A", "B").fate == fate


def test_a_frame_on_a_busy_medium_backs_off_by_0_to_15_slots():
    slots = set()
    for seed in range(80):
        bench = line(seed, A=0, B=300, R=400)  # B senses A, but cannot decode it.
        shout(bench, "A")
        shout(bench, "B", at_us=400)
        bench.run(0.01)
        slots.add((bench["R"].heard[0][1] - 2 * (58 + DATA_US)) / 13)
    assert slots == set(range(16))


def test_backoff_freezes_while_another_station_sends():
    """Two stations draw up to 15 slots each, so both have sent after at most 15 idle slots in all."""
    totals = []
    for seed in range(40):
        bench = line(seed, A=0, B=10, C=20)
        shout(bench, "A")
        shout(bench, "B", at_us=400)
        shout(bench, "C", at_us=400)
        bench.run(0.01)
        if len(bench["A"].heard) == 2:
            totals.append((bench["A"].heard[1][1] - 3 * (58 + DATA_US)) / 13)
    assert len(totals) > 30
    assert set(totals) <= set(range(1, 16))


def test_a_garbled_frame_is_followed_by_eifs():
    waits = []
    for seed in range(40):
        bench = line(seed, A=-200, R=0, B=200, W=1)
        shout(bench, "A")
        shout(bench, "B", at_us=200, size=50)  # Hidden from A, and over before A's frame is.
        shout(bench, "R", at_us=400)
        bench.run(0.01)
        waits.append(bench["W"].heard[0][1] - 58 - 2 * DATA_US)
    assert min(waits) == 178
    assert all((wait - 178) % 13 == 0 for wait in waits)


def test_an_overheard_unicast_reserves_the_medium_for_its_ack():
    for seed in range(20):
        bench = line(seed, C=-200, A=0, B=200)  # C cannot sense B's ACK.
        shout(bench, "C", at_us=400)
        bench.send("A", "B")
        bench.run(0.01)
        assert bench["A"].attempts == [1]
        assert bench["A"].heard[0][1] >= 2 * (58 + DATA_US) + 32 + ACK_US


@pytest.mark.parametrize("order", ["ABR", "RBA"])
def test_neither_of_two_equal_frames_at_one_instant_is_received(order):
    bench = line(**{name: {"A": -200, "B": 200, "R": 0}[name] for name in order})
    shout(bench, "A")
    shout(bench, "B")
    bench.run(0.01)
    assert bench["R"].heard == []


@pytest.mark.parametrize(("near_starts_us", "heard"), [(0, ["near"]), (3, ["near"]), (100, [])])
def test_a_stronger_frame_wins_only_within_the_detection_window(near_starts_us, heard):
    bench = line(link={"carrier_sense_dbm": -60}, far=-250, R=0, near=30)
    shout(bench, "far")
    shout(bench, "near", at_us=near_starts_us)
    bench.run(0.01)
    assert [sender for sender, _ in bench["R"].heard] == [bench.id(name) for name in heard]


def test_interference_adds_up():
    """From 250 m, a frame has 7.7 dB over one interferer at 600 m, and 1.3 dB over five."""

    def is_heard(interferers):
        jammers = {f"J{index}": (600, index) for index in range(interferers)}
        bench = Bench(Listener, {"A": (-250, 0), "R": (0, 0)} | jammers, link={"model": "80211p"})
        shout(bench, "A")
        for name in jammers:
            shout(bench, name, at_us=100)
        bench.run(0.01)
        return bool(bench["R"].heard)

    assert is_heard(1)
    assert not is_heard(5)


class Log(Tracer):
    def __init__(self):
        self.batches = []

    def frames(self, rows):
        self.batches.append(rows.copy())


def test_sending_acks_does_not_reset_the_retry_count(tmp_path):
    flows = tmp_path / "flows.csv"
    flows.write_text("src,dst,start_s,stop_s,packets_per_s,bytes\n0,2,0.1,0.2,1,512\n1,0,0,0.5,500,100\n")
    tables = {
        "duration_s": 1,
        "mobility": {"positions": [[0, 0], [50, 0], [5000, 0]]},
        "traffic": {"flows": flows},
    }
    log = Log()
    packets = Simulation(NetworkSettings.model_validate(tables), Direct, tracer=log).run().packets
    rows = np.concatenate(log.batches)
    tries, acks = rows[rows["receiver"] == 2], rows[rows["receiver"] == 1]
    assert tries["attempt"].tolist() == [1, 2, 3, 4, 5, 6, 7]
    assert any((tries["end_ns"][0] < acks["end_ns"]) & (acks["end_ns"] < tries["end_ns"][-1]))
    assert packets["reason"][packets["dst"] == "2"].tolist() == ["link_failure"]


def test_a_packet_whose_first_ack_is_lost_is_delivered_once():
    bench = line(A=0, B=100)
    trip = bench.send("A", "B")
    bench.cut("A", "B")
    bench.run(100e-6)
    bench.mend("A", "B")
    bench.run(0.1)
    assert (bench["A"].attempts, bench["B"].arrivals) == ([2], 1)
    assert bench.metrics()["delivered"] == 1
    assert bench.metrics()["delay_mean_ms"] == trip.delay_ms == pytest.approx((58 + DATA_US) / 1e3)


def test_a_packet_that_loses_all_its_acks_still_counts_as_delivered():
    bench = line(A=0, B=100)
    bench.send("A", "B")
    bench.cut("A", "B")
    bench.run(0.2)
    assert bench["A"].failures == [bench.id("B")]
    assert [bench.metrics()[fate] for fate in ("delivered", "dropped", "in_flight")] == [1, 0, 0]


def test_a_node_that_has_left_neither_sends_nor_interferes():
    bench = line(A=-200, R=0, B=200)
    bench.call(bench["B"].broadcast, Note())
    bench.down("B")
    shout(bench, "A")
    bench.run(0.01)
    assert [sender for sender, _ in bench["R"].heard] == [bench.id("A")]


def test_busy_time_is_the_airtime_sensed():
    bench = line(A=0, B=300, C=400)
    shout(bench, "A")
    bench.run(0.01)
    assert [bench[name].node.busy_s * 1e6 for name in "ABC"] == pytest.approx([DATA_US, DATA_US - 4, 0])
