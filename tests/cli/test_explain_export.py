import csv
import re

import pandas as pd
import pytest
from typer.testing import CliRunner

import netsim
from netsim import InputError, analysis
from netsim.cli import app


def command(name, results, *words):
    arguments = [name, str(results.folder), *map(str, words)]
    return CliRunner().invoke(app, arguments, catch_exceptions=False).output


@pytest.mark.parametrize("trace", [True, False])
def test_explain_gives_each_protocols_losses_and_time(town, trace):
    results = town(trace=trace)
    text = command("explain", results)
    for run in results.runs.itertuples():
        assert f"{run.protocol} (1 seed) delivered {run.delivered} of {run.sent} packets" in text
    for row in analysis.drop_reasons(results).query("dropped > 0").itertuples():
        assert f"{row.dropped} ({row.share:.1%}) dropped as {row.reason}" in text
    assert f"{analysis.reachability(results).had_path[0]:.1%} had a path" in text
    assert ("channel access" in text, "--trace" in text) == (trace, not trace)


def test_a_story_has_each_hop_in_order_and_the_fate(town):
    packets = town().table("packets", [0])
    longest = packets.query("fate == 'delivered'").nlargest(1, "hops").iloc[0]
    text = command("explain", town(), "--packet", longest.packet, "--protocol", "aodv")
    route = analysis.routes(town(), [0]).query("packet == @longest.packet")
    assert re.findall(r"(\S+) -> (\S+)", text) == list(zip(route.sender, route.receiver, strict=True))
    assert f"Delivered after {longest.hops} hops" in text
    lost = packets.query("reason == 'link_failure'").iloc[0]
    text = command("explain", town(), "--packet", lost.packet)
    assert f"Dropped at {lost.end_node} " in text
    assert text.count(f"Packet {lost.packet} in run") == 4


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("explain --packet 99999", "has no packet 99999; its packets are 0 to"),
        ("explain --run 9", "its runs are: 0 to 3, of aodv"),
        ("export", "say what to write"),
        ("export --pcap out.pcap", "run with --trace"),
        ("export --csv out.csv --table packet", "did you mean packets"),
        ("export --csv out.csv --table leaderboard", "two or more cases"),
        ("export --csv nowhere/out.csv", "cannot be written"),
        ("export --csv out --latex ./out", "a file of their own"),
        ("export --csv .", "cannot be written"),
    ],
)
def test_bad_requests_are_named_and_leave_no_file(town, tmp_path, monkeypatch, words, message):
    monkeypatch.chdir(tmp_path)
    name, *rest = words.split()
    with pytest.raises(InputError, match=message):
        command(name, town(trace=False), *rest)
    assert not list(tmp_path.iterdir())


def test_an_export_cannot_replace_the_results(town):
    with pytest.raises(InputError, match="is a part of the results"):
        command("export", town(), "--csv", town().folder / "runs.csv", "--force")


def test_an_export_replaces_a_file_only_when_told_to(town, tmp_path):
    paper = tmp_path / "paper.tex"
    paper.write_text("a year's work")
    with pytest.raises(InputError, match=r"paper\.tex: already exists.*--force"):
        command("export", town(), "--csv", tmp_path / "means.csv", "--latex", paper)
    assert (list(tmp_path.iterdir()), paper.read_text()) == ([paper], "a year's work")
    command("export", town(), "--latex", paper, "--force")
    assert paper.read_text("utf-8").startswith(r"\begin{tabular}")


def test_csv_holds_whole_tables(town, tmp_path):
    command("export", town(), "--csv", tmp_path / "control.csv", "--table", "control")
    written, stored = pd.read_csv(tmp_path / "control.csv", dtype={"payload": str}), town().table("control")
    assert written.payload.map(bytes.fromhex).tolist() == stored.payload.tolist()
    command("export", town(), "--csv", tmp_path / "means.csv", "--protocol", "gpsr")
    assert pd.read_csv(tmp_path / "means.csv")["mean"][0] == pytest.approx(town().runs.pdr[1])


@pytest.mark.parametrize("table", ["comparison", "paired", "packets", "hops", "nodes", "drop_reasons"])
def test_names_stay_text_in_tables(hostile, tmp_path, table):
    command("export", hostile, "--table", table, "--csv", tmp_path / "t.csv", "--latex", tmp_path / "t.tex")
    cells = [cell for row in csv.reader((tmp_path / "t.csv").read_text("utf-8").splitlines()) for cell in row]
    assert "'=1+1" in cells
    assert not any(cell.startswith("=") for cell in cells)
    assert r"\textless{}script\textgreater{}\$\textbackslash{}x\_\&" in (tmp_path / "t.tex").read_text(
        "utf-8"
    )


@pytest.mark.parametrize("table", ["comparison", "leaderboard"])
def test_a_chosen_run_leaves_the_means_of_its_point_and_protocol(hostile, tmp_path, table):
    files = "--csv", tmp_path / "t.csv", "--latex", tmp_path / "t.tex"
    assert "t.tex: 1 rows" in command("export", hostile, "--table", table, "--run", 0, *files)
    delivery = pd.read_csv(tmp_path / "t.csv").query("metric == 'pdr'")
    assert delivery[["protocol", "mean", "n"]].to_numpy().tolist() == [["direct", 1, 2]]


def test_an_export_leaves_standard_output_free_for_a_pipe(town, tmp_path):
    arguments = ["export", str(town().folder), "--csv", str(tmp_path / "t.csv")]
    assert CliRunner().invoke(app, arguments, catch_exceptions=False).stdout == ""


def test_names_cannot_command_the_terminal(hostile):
    text = command("explain", hostile, "--packet", 1)
    assert "<script> sent 100 bytes to =1+1" in text
    assert r"\x1b[31m" in text


def test_a_run_without_traffic_has_every_output(tmp_path):
    scenario = {"duration_s": 1, "protocols": ["direct", "gpsr"], "mobility": {"positions": [[0, 0]]}}
    results = netsim.run(scenario, tmp_path, jobs=1, trace=True)
    assert "direct (1 seed) had no packets to deliver." in command("explain", results)
    assert ": 0 frames of run 0" in command("export", results, "--pcap", tmp_path / "empty.pcap")
    with pytest.raises(InputError, match=r"give the scenario a \[beacons\] table"):
        analysis.beacon_delivery(results)
    for table in "flows", "overhead", "routes", "drop_places", "reachability", "delay_distribution":
        command("export", results, "--table", table, "--csv", tmp_path / "table.csv", "--force")
        assert (tmp_path / "table.csv").read_text().startswith("run,protocol,seed,")


def test_a_spectrum_scenario_has_a_report_and_tables_but_no_packets(tmp_path):
    scenario = {"protocols": ["random"], "spectrum": {"drops": 2}}
    results = netsim.run(scenario, tmp_path, jobs=1, report=False)
    command("report", results)
    assert "V2I sum rate (Mbit/s)" in (tmp_path / "report.html").read_text("utf-8")
    assert "2 rows" in command("export", results, "--csv", tmp_path / "means.csv")
    with pytest.raises(InputError, match="spectrum scenario"):
        command("explain", results)
    with pytest.raises(InputError, match="spectrum scenario"):
        analysis.graph(results, 0, 0)


def test_a_protocol_is_chosen_in_any_letter_case(town):
    assert command("explain", town(), "--packet", 0, "--protocol", "GPSR").startswith(
        "Packet 0 in run 1: gpsr"
    )


def test_paired_differences_need_two_protocols(tmp_path):
    world = {"duration_s": 1, "protocols": ["direct"], "mobility": {"positions": [[0, 0]]}}
    results = netsim.run(world, tmp_path / "results", jobs=1, report=False)
    with pytest.raises(InputError, match="need two"):
        command("export", results, "--csv", tmp_path / "paired.csv", "--table", "paired")
