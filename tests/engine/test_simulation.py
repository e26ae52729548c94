import math

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from netsim import BeaconProtocol, InputError, NetworkSettings, Simulation
from netsim.protocols.direct import Direct


def simulate(protocol=Direct, seed=1, **tables):
    return Simulation(NetworkSettings.model_validate(tables), protocol, seed=seed)


@pytest.fixture
def flows(tmp_path):
    def write(*rows):
        path = tmp_path / "flows.csv"
        path.write_text("\n".join(["src,dst,start_s,stop_s,packets_per_s,bytes", *rows]))
        return {"flows": path}

    return write


def pair(distance_m):
    return {"positions": [[0, 0], [distance_m, 0]]}


def test_no_deliveries_gives_no_delay(flows):
    metrics = simulate(mobility=pair(1000), traffic=flows("0,1,1,2,4,512")).run().metrics
    assert (metrics["sent"], metrics["dropped"], metrics["pdr"]) == (4, 4, 0)
    assert all(
        math.isnan(metrics[name]) for name in ("delay_mean_ms", "delay_p95_ms", "hops_mean", "beacon_pdr")
    )


def test_a_packet_under_way_at_the_end_is_in_flight(flows):
    outcome = simulate(duration_s=1, mobility=pair(100), traffic=flows("0,1,0.999999,1,1,512")).run()
    assert [outcome.metrics[name] for name in ("sent", "dropped", "in_flight")] == [1, 0, 1]
    assert outcome.packets["fate"].tolist() == ["in_flight"]


def test_a_queue_has_a_length_and_a_lifetime(flows):
    """Ten packets at once, 1 ms each: six fit, and the fourth would start after its 2.5 ms."""
    link = {"model": "ideal", "rate_mbps": 1, "queue_frames": 6, "queue_lifetime_s": 0.0025}
    packets = simulate(mobility=pair(100), link=link, traffic=flows(*["0,1,1,2,1,97"] * 10)).run().packets
    assert packets["reason"].tolist() == [""] * 3 + ["queue_timeout"] * 3 + ["queue_full"] * 4
    assert packets["delay_ms"][:3] == pytest.approx([1, 2, 3])


def test_an_outage_takes_a_node_down_and_up(flows):
    outages = [{"node": 1, "down_s": 1.5, "up_s": 3.5}, {"node": "1", "down_s": 2.5, "up_s": 4.5}]
    packets = simulate(mobility=pair(100), traffic=flows("0,1,1,6,1,512"), outages=outages).run().packets
    assert packets["fate"].tolist() == ["delivered", "dropped", "dropped", "dropped", "delivered"]


def test_a_wire_has_a_rate_a_latency_a_queue_and_outages(flows):
    rsus = {"positions": [[1000, 0], [9000, 0]], "wire_mbps": 1, "wire_latency_ms": 5}
    traffic = flows("rsu0,rsu1,1,4,1,97", "rsu0,rsu1,1,2,1,97", "rsu1,rsu0,1,2,1,97")
    outages = [{"wire": ["rsu1", "rsu0"], "down_s": 2.002, "up_s": 2.003}]
    packets = simulate(mobility=pair(1), rsus=rsus, traffic=traffic, outages=outages).run().packets
    assert packets["delay_ms"] == pytest.approx([6, 7, 6, math.nan, 6], nan_ok=True)
    assert packets["wire_hops"].tolist() == [1, 1, 1, 0, 1]


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"outages": [{"node": "7", "down_s": 1}]}, "outages.node: there is no node '7'"),
        ({"outages": [{"node": "0", "down_s": 99}]}, "outages.down_s: 99 s is not before the run's end"),
        (
            {"rsus": {"positions": [[0, 0]], "wires": [["rsu0", "rsu1"]]}},
            "rsus.wires: there is no RSU 'rsu1'",
        ),
    ],
)
def test_unknown_names_and_late_outages_are_refused(tables, message):
    with pytest.raises(InputError, match=message):
        simulate(mobility=pair(1), **tables)


def test_the_graph_has_radio_links_and_wires():
    rsus = {"positions": [[400, 0], [5000, 0]], "wire_mbps": 50}
    simulation = simulate(mobility=pair(200), rsus=rsus)
    simulation.advance(1)
    graph = simulation.network.graph()
    assert {(a, b): kind for a, b, kind in graph.edges(data="link_type")} == {
        (0, 1): "v2v",
        (1, 0): "v2v",
        (1, 2): "v2i_up",
        (2, 1): "v2i_down",
        (2, 3): "wire",
        (3, 2): "wire",
    }
    assert graph.edges[2, 3] == {"link_type": "wire", "distance_m": 4600, "rate_bps": 50e6}


class Erratic(BeaconProtocol):
    """Uses every way of deciding on a packet, at random."""

    class Options(BeaconProtocol.Options):
        hop_limit: int = 4
        buffer_packets: int = 3
        buffer_s: float = 0.2

    def start(self):
        self.seen = set()
        self.every(0.3, lambda: [self.route(packet) for packet in self.release()])

    def route(self, packet):
        choice, neighbours = self.random.random(), list(self.neighbours)
        if choice < 0.1:
            self.drop(packet, "whim")
        elif choice < 0.2 and packet.id not in self.seen:
            self.seen.add(packet.id)
            self.flood(packet)
        elif choice < 0.4 or not neighbours:
            self.hold(packet)
        else:
            self.forward(packet, self.random.choice(neighbours))


def busy_town(link):
    return {
        "duration_s": 8,
        "mobility": {"model": "waypoint", "vehicles": 12, "area_m": 600, "speed_kmh": [50, 200]},
        "link": link | {"queue_frames": 4},
        "traffic": {"flows": 6, "packets_per_s": 20, "arrivals": "poisson", "stop_s": 3},
        "beacons": {"rate_hz": 5},
        "rsus": {"positions": [[100, 100], [500, 500]], "wire_latency_ms": 20},
        "outages": [{"node": node, "down_s": 1.2 + node / 10, "up_s": 2.5} for node in range(6)]
        + [
            {"node": "rsu0", "down_s": 2.6, "up_s": 2.7},
            {"wire": ["rsu0", "rsu1"], "down_s": 2, "up_s": 2.2},
        ],
    }


LINKS = [{"model": "ideal", "rate_mbps": 0.5}, {"nakagami_m": 1, "shadowing_db": 3}, {"model": "shannon"}]


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(0, 10_000), st.sampled_from(LINKS))
def test_every_packet_ends_with_one_fate_once_the_network_has_drained(seed, link):
    simulation = simulate(Erratic, seed, **busy_town(link))
    metrics, packets = simulation.run()
    assert metrics["in_flight"] == 0 < metrics["delivered"] < metrics["sent"]
    assert (packets["reason"] != "").sum() == metrics["dropped"]
    copies_left = np.asarray(simulation.network.ledger.extra_copies)[: metrics["sent"]]
    assert (copies_left[packets["fate"] == "dropped"] == -1).all()


def test_a_seed_fixes_the_run_however_it_is_stepped():
    whole = simulate(Erratic, **busy_town(LINKS[1])).run().metrics
    stepped = simulate(Erratic, **busy_town(LINKS[1]))
    for time_s in np.arange(0, 8, 0.37):
        stepped.advance(time_s)
        stepped.network.graph()
    assert stepped.run().metrics == whole != simulate(Erratic, 2, **busy_town(LINKS[1])).run().metrics


def test_the_protocol_changes_neither_mobility_nor_traffic():
    one, other = (simulate(protocol, **busy_town(LINKS[1])) for protocol in (Direct, Erratic))
    first, second = one.run().packets, other.run().packets
    assert all(np.array_equal(first[column], second[column]) for column in ("src", "dst", "sent_s"))
    assert [one.network.state_of(node) for node in range(12)] == [
        other.network.state_of(n) for n in range(12)
    ]


def test_looking_at_the_graph_of_a_wide_map_changes_nothing():
    """Fading is drawn in the order of the spatial index, which depends on when that was built."""
    tables = {
        "duration_s": 20,
        "mobility": {"model": "waypoint", "vehicles": 30, "area_m": 1000, "speed_kmh": [100, 200]},
        "link": {"nakagami_m": 1},
        "traffic": {"flows": 10, "packets_per_s": 2},
    }
    watched = simulate(**tables)
    for time_s in np.arange(0, 20, 0.37):
        watched.advance(time_s)
        watched.network.graph()
    np.testing.assert_equal(watched.run().metrics, simulate(**tables).run().metrics)


def test_all_links_share_the_channels_compiled_kernels():
    links = [*LINKS, {"detection_dbm": -85}]
    cores = [simulate(mobility=pair(1), link=link).link.core for link in links]
    assert len({numba.typeof(core) for core in cores}) == 1
