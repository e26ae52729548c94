import math

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import netsim
from netsim import InputError, analysis
from netsim.analysis import batches

AIR_MS = 8 * (722 + 28) / 6e3


@pytest.fixture(scope="module")
def road(tmp_path_factory):
    """`a` sends to `c` through `b`, which drives off sideways and is out of range of both after 5.25 s."""
    folder = tmp_path_factory.mktemp("road")
    (folder / "cars.csv").write_text(
        "id,time,x,y\na,0,0,0\na,10,0,0\nb,0,200,45\nb,10,200,245\nc,0,400,0\nc,10,400,0\n"
    )
    (folder / "flows.csv").write_text(
        "src,dst,start_s,stop_s,packets_per_s,bytes\na,c,1,9,1,722\nb,a,1.5,4,1,722\n"
    )
    scenario = {
        "duration_s": 10,
        "protocols": ["oracle", "direct"],
        "mobility": {"file": str(folder / "cars.csv")},
        "link": {"model": "ideal"},
        "traffic": {"flows": str(folder / "flows.csv")},
        "protocol": {"oracle": {"buffer_s": 0.1}},
    }
    return netsim.run(scenario, folder / "out", jobs=1, trace=True, report=False)


def test_flows_have_their_counts_delay_and_throughput(road):
    long, short = analysis.flows(road, [0]).itertuples()
    assert (long.src, long.dst, long.sent, long.delivered, long.pdr) == ("a", "c", 8, 5, 5 / 8)
    assert (long.delay_mean_ms, long.jitter_ms) == (2 * AIR_MS, 0)
    assert long.throughput_mbps == pytest.approx(5 * 722 * 8e-6 / 7)
    assert short.throughput_mbps == pytest.approx(3 * 722 * 8e-6 / (2 + AIR_MS / 1e3))


def test_jitter_is_the_mean_change_between_successive_arrivals(town):
    delays = town().packets.query("run == 0 and fate == 'delivered'").sort_values("end_s")
    flow = delays.flow.mode()[0]
    expected = np.abs(np.diff(delays[delays.flow == flow].delay_ms)).mean()
    assert analysis.flows(town(), [0]).jitter_ms[flow] == pytest.approx(expected)


def test_no_deliveries_give_no_delay(road):
    flow = analysis.flows(road, [1]).iloc[0]
    assert (flow.delivered, flow.throughput_mbps) == (0, 0)
    assert math.isnan(flow.delay_mean_ms)
    assert math.isnan(flow.jitter_ms)


def test_paths_are_those_of_the_geometry(road):
    long = analysis.path_stretch(road, [0]).merge(road.packets).query("src == 'a'")
    assert long.had_path.tolist() == [True] * 5 + [False] * 3
    assert long.stretch.dropna().tolist() == [1] * 5
    shares = analysis.reachability(road)
    assert shares.had_path.tolist() == [8 / 11] * 2
    assert shares.pdr_with_path.tolist() == [1, 3 / 8]
    assert nx.shortest_path(analysis.graph(road, 0, 5), "a", "c") == ["a", "b", "c"]
    assert not analysis.graph(road, 0, 5.5).edges
    assert analysis.routes(road, [0]).query("packet == 0").receiver.tolist() == ["b", "c"]


def test_a_sample_is_the_same_for_every_protocol(road):
    sample = analysis.path_stretch(road, most=4)
    assert sample.packet[:4].tolist() == sample.packet[4:].tolist()
    assert len(sample.merge(analysis.path_stretch(road))) == 8


def test_links_last_until_their_ends_part(road):
    spells = analysis.link_lifetimes(road, step_s=0.1)
    assert list(zip(spells.a, spells.b, spells.cut_short, strict=True)) == [
        ("a", "b", True),
        ("b", "c", True),
    ]
    assert spells.lifetime_s.tolist() == pytest.approx([5.3, 5.3])


def test_a_changed_input_is_not_mistaken_for_the_original(road):
    path = road.folder.with_name("cars.csv")
    original = path.read_text()
    path.write_text(original.replace("245", "45"))
    try:
        with pytest.raises(InputError, match=r"cars\.csv: .* has changed"):
            analysis.reachability(road)
    finally:
        path.write_text(original)


def test_drops_are_counted_by_reason_and_place_with_zeros_kept(road):
    reasons = analysis.drop_reasons(road)
    assert reasons.query("reason == 'link_failure'").dropped.tolist() == [0, 8]
    assert reasons.groupby("run").share.sum().tolist() == [3 / 11, 8 / 11]
    places = analysis.drop_places(road)
    assert places[["x_m", "y_m", "dropped"]].to_numpy().tolist() == [[0, 0, 3], [0, 0, 8]]


def test_summaries_add_up_to_the_metrics(town):
    results, runs = town(), town().runs
    hops = analysis.link_shares(results).pivot(index="run", columns="link_type", values="hops")
    np.testing.assert_allclose(hops.v2i / (hops.v2i + hops.v2v), runs.v2i_share)
    assert hops.wire.sum() > 0
    overhead = analysis.overhead(results).groupby("run").messages.sum()
    assert overhead.reindex(runs.run, fill_value=0).tolist() == runs.control_tx.tolist()
    near = analysis.beacon_delivery(results).query("to_m <= 250").groupby("run")
    np.testing.assert_allclose(near.heard.sum() / near.pairs.sum(), runs.beacon_pdr)
    assert analysis.lost_packets(results).groupby("run").size().tolist() == runs.dropped.tolist()
    for traced in True, False:
        breakdown = analysis.delay_breakdown(town(trace=traced))
        np.testing.assert_allclose(breakdown.delay_ms - breakdown.route_wait_ms, runs.transit_mean_ms)
    high = analysis.delay_distribution(results).query("quantile == 0.95")
    assert (
        high[["delivered", "delay_ms"]].to_numpy().tolist()
        == runs[["delivered", "delay_p95_ms"]].to_numpy().tolist()
    )


@pytest.mark.parametrize("name", ["routes", "delay_breakdown", "drop_reasons", "flows", "link_shares"])
def test_batches_do_not_show(town, monkeypatch, name):
    whole = getattr(analysis, name)(town())
    monkeypatch.setattr(batches, "_BYTES_A_BATCH", 1)
    pd.testing.assert_frame_equal(
        getattr(analysis, name)(town()), whole, check_dtype=False, check_categorical=False
    )


def test_paired_intervals_are_those_of_a_paired_t_test(tmp_path):
    scenario = {
        "duration_s": 3,
        "repeats": 4,
        "protocols": ["direct", "oracle"],
        "mobility": {"model": "manhattan", "vehicles": 20, "blocks": 1},
        "link": {"model": "ideal"},
        "traffic": {"flows": 6},
        "sweep": {"link.range_m": [150, 250]},
    }
    results = netsim.run(scenario, tmp_path, jobs=1, report=False)
    row = analysis.paired(results, metrics=["pdr"]).iloc[1]
    pdr = results.runs[results.runs["link.range_m"] == 250].groupby("protocol").pdr.agg(list)
    interval = stats.ttest_rel(pdr["oracle"], pdr["direct"]).confidence_interval()
    assert (row.protocol, row.baseline, row.n) == ("oracle", "direct", 4)
    assert (row["mean"] - row.ci95, row["mean"] + row.ci95) == pytest.approx(interval)
    with pytest.raises(InputError, match="did you mean oracle"):
        analysis.paired(results, "oracel")


def test_what_needs_a_trace_says_so(town):
    with pytest.raises(InputError, match="run with --trace"):
        analysis.drop_places(town(trace=False))


def test_the_graph_is_refused_once_a_file_that_the_trace_leads_to_has_changed(tmp_path):
    (tmp_path / "a_mobility.tcl").write_text("$node_(0) set X_ 0\n$node_(0) set Y_ 0\n")
    (tmp_path / "a_activity.tcl").write_text('$ns_ at 0 "$g(0) start"\n')
    world = {"duration_s": 1, "protocols": ["direct"], "mobility": {"file": tmp_path / "a_mobility.tcl"}}
    results = netsim.run(world, tmp_path / "out", jobs=1, report=False)
    assert list(analysis.graph(results, 0, 0.2)) == ["0"]
    (tmp_path / "a_activity.tcl").write_text('$ns_ at 0.5 "$g(0) start"\n')
    with pytest.raises(InputError, match=r"a_activity\.tcl: is needed to rebuild the network"):
        analysis.graph(results, 0, 0.2)
