from types import SimpleNamespace

import pandas as pd
import pytest

from netsim.analysis.words import title_of
from netsim.report.charts import against_sweep, panels
from netsim.report.style import looks, paper_style, save


def test_a_sweep_is_drawn_along_its_numeric_key_with_students_intervals():
    rows = [
        {
            "case": case,
            "link.range_m": range_m,
            "protocol": name,
            "seed": seed,
            "pdr": range_m / 1e3 + seed / 10,
        }
        for case in ("town", "country", "motorway")
        for range_m in (300, 100)
        for name in ("aodv", "mine")
        for seed in (0, 1, 2)
    ]
    with paper_style():
        chart = against_sweep(SimpleNamespace(runs=pd.DataFrame(rows), swept=["case", "link.range_m"]), "pdr")
    assert [panel.get_title() for panel in chart.figure.axes] == ["town", "country", "motorway"]
    panel = chart.figure.axes[0]
    assert (panel.get_xlabel(), panel.get_ylabel()) == ("Range (m)", "Delivery ratio")
    line, _, (bars,) = panel.containers[0]
    assert line.get_xydata().ravel().tolist() == pytest.approx([100, 0.2, 300, 0.4])
    assert bars.get_segments()[0][1, 1] == pytest.approx(0.2 + 4.3027 * 0.1 / 3**0.5, abs=1e-4)


def test_labels_stay_inside_a_figure_whose_ticks_change_with_its_layout(tmp_path):
    with paper_style():
        figure, axes = panels(["a title that is long enough to need a second line"] * 4)
        for panel in axes:
            panel.set(xlabel="Duration (s)", ylabel="Delivery ratio", ylim=(-0.03, 1.05))
        save(figure, tmp_path / "figure")
        assert axes[0].get_yticklabels()[1].get_text() == "0.00"
        assert figure.get_tightbbox().x0 > 0


def test_each_protocol_has_its_own_colour_and_a_shipped_one_keeps_it():
    names = [
        "mine",
        "aodv",
        "daodv",
        "gpsr",
        "olsr",
        "dsdv",
        "qrouting",
        "lookahead",
        "oracle",
        "marl",
        "yours",
    ]
    assert len({look["color"] for look in looks(names).values()}) == len(names)
    assert looks(["gpsr"])["gpsr"] == looks(names)["gpsr"]


@pytest.mark.parametrize(
    ("key", "title"),
    [
        ("link.nakagami_m", "Nakagami m"),
        ("traffic.packets_per_s", "Packets per s"),
        ("a.rate_hz", "Rate (Hz)"),
    ],
)
def test_a_keys_ending_becomes_a_unit_only_where_it_is_one(key, title):
    assert title_of(key) == title
