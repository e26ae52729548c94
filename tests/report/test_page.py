import sys
from contextlib import contextmanager
from tempfile import TemporaryDirectory

import pytest
from playwright.sync_api import expect, sync_playwright

import netsim
from netsim import analysis
from netsim.report import replay
from netsim.report.page import write_report

OFFLINE = "--disable-gpu --disable-quic --disable-background-networking --disable-component-update"


@pytest.fixture(scope="module")
def opened(program):
    """Opens a report in Chromium, and holds it to no console message, dialog or request."""

    @contextmanager
    def page_of(results):
        page, heard = browser.new_page(), []
        address = (results.folder / "report.html").as_uri()
        for event in "console", "pageerror", "dialog":
            page.on(event, lambda what: heard.append(what))
        page.on("request", lambda request: request.url == address or heard.append(request))
        page.goto(address)
        yield page
        page.close()
        assert heard == []

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=OFFLINE.split())
        yield page_of
        browser.close()


def picture(page):
    return page.evaluate("document.getElementById('map').toDataURL()")


def test_the_report_and_its_replay_work_offline(town, opened):
    results = town()
    write_report(results)
    with opened(results) as page:
        assert page.locator("h2").all_inner_texts() == [
            "Comparison",
            "Figures",
            "Replay",
            "What the model assumes",
        ]
        assert f"{results.runs.pdr[0]:.3f}" in page.locator("#comparison tbody tr").first.inner_text()
        assert page.evaluate("[...document.images].map(image => image.naturalWidth >= 1050)") == [True] * 5
        assert "location service is ideal" in page.inner_text("#assumptions")

        before, start = picture(page), page.inner_text("#clock")
        page.click("#play")
        expect(page.locator("#clock")).not_to_have_text(start)
        page.click("text=Pause")
        page.fill("#time", "6")
        page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
        assert page.inner_text("#clock") == "6.000 s"
        assert picture(page) != before

        page.select_option("#run", label="run 1: gpsr, seed 1")
        packet = results.table("packets", [1]).query("fate == 'delivered'").nlargest(1, "hops").iloc[0]
        before = picture(page)
        page.select_option("#packets", str(packet.packet))
        route = analysis.routes(results, [1]).query("packet == @packet.packet")
        steps = [text.split(",")[0] for text in page.locator("#story li").all_inner_texts()]
        assert steps == [f"{hop.sender} → {hop.receiver}" for hop in route.itertuples()]
        assert "Delivered after" in page.inner_text("#story")
        assert picture(page) != before

        lost = analysis.lost_packets(results, [1]).iloc[0]
        page.select_option("#fate", f"dropped: {lost.reason}")
        page.select_option("#packets", index=0)
        assert f"Dropped at {lost.node} " in page.inner_text("#story")
        drawn = page.evaluate("place(chosen.nodes.at(-1), chosen.end)")
        true = page.evaluate(f"onCanvas({lost.x_m}, {lost.y_m})")
        assert (drawn["x"], drawn["y"]) == pytest.approx((true["x"], true["y"]), abs=3)


def test_names_stay_text_in_the_page(hostile, opened):
    with opened(hostile) as page:
        assert page.inner_text("header").split() == [hostile.name, "<script>alert(3)</script>"]
        assert "<script>$\\x_&" in page.inner_text("#comparison")
        page.select_option("#run", label="run 2: Shifty, =1+1, seed 1")
        page.select_option("#packets", "0")
        assert "<script> → =1+1, <script>alert(2)</script>" in page.inner_text("#story")
        page.select_option("#packets", "1")
        assert "</script><img src=x onerror=alert(1)>" in page.inner_text("#story")
        assert page.locator("script").count() == 2


def test_a_replay_that_is_too_large_is_cut_and_says_how(town, monkeypatch):
    for limit, value in ("_MOST_RUNS", 2), ("_MOST_SAMPLES", 25), ("_MOST_HOPS", 40), ("_MOST_LINES", 3):
        monkeypatch.setattr(replay, limit, value)
    data = replay.replay_data(town())
    (world,) = data["worlds"].values()
    assert data["omitted"] == ["It holds 2 of the 4 runs."]
    assert "It draws 3 of" in world["omitted"][-1]
    assert sum(len(run["hops"]["to"]) for run in data["runs"]) <= 80
    for run in data["runs"]:
        assert (
            f"a random {len(run['packets']['id'])} of the {town().runs.sent[0]} packets" in run["omitted"][0]
        )


def test_a_long_replay_stops_early_with_whole_legs(town):
    samples = town().table("positions", [0])
    samples = samples.loc[samples.index.repeat(50)].reset_index(drop=True)
    samples["time_s"] = samples.groupby("node", observed=True).cumcount() * 0.1
    kept, end_s = replay._thinned(samples, 5, 64)
    assert 0 < end_s < 5
    assert len(kept) <= 64
    assert (kept.groupby("node", observed=True).time_s.max() >= end_s).all()


def test_writing_again_replaces_its_own_figures_only(hostile):
    figures = hostile.folder / "figures"
    (figures / "mine.png").write_text("mine")
    (figures / "old.png").write_text("stale")
    (figures / ".written").write_text("old.png")
    write_report(hostile)
    assert (figures / "mine.png").read_text() == "mine"
    assert not (figures / "old.png").exists()
    assert (figures / "pdr.png").read_bytes().startswith(b"\x89PNG")
    assert b"/Type3" not in (figures / "pdr.pdf").read_bytes()


def test_what_a_killed_report_leaves_goes_with_the_next_campaign(tmp_path, monkeypatch):
    def campaign(report):
        world = {"duration_s": 1, "protocols": ["direct"], "mobility": {"positions": [[0, 0]]}}
        netsim.run(world, tmp_path, jobs=1, report=report)
        return set(tmp_path.rglob("*"))

    clean = campaign(report=False)
    with monkeypatch.context() as killed:
        killed.setattr("netsim.report.page.clear_report", sys.exit)
        killed.setattr(TemporaryDirectory, "_rmtree", lambda *_, **__: None)
        with pytest.raises(SystemExit):
            write_report(netsim.load(tmp_path))
    assert set(tmp_path.rglob("*")) > clean
    assert campaign(report=False) == clean
