import runpy
import shlex
import sys
from pathlib import Path

import pytest

import netsim
from netsim.cli import main


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])

    def call(*words):
        monkeypatch.setattr(sys, "argv", ["netsim", *words])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, "".join(capsys.readouterr())

    return call


def test_the_new_protocol_passes_its_own_tests_and_runs_beside_gpsr(cli):
    assert cli("new", "long_way")[0] == 0
    tests = [test for name, test in runpy.run_path("test_long_way.py").items() if name.startswith("test_")]
    assert len(tests) == 3
    for test in tests:
        test()
    changes = {"repeats": 1, "duration_s": 6}
    runs = netsim.run("long_way.toml", overrides=changes, jobs=1, report=False, quiet=True).runs
    assert list(runs.protocol) == ["LongWay", "gpsr"]
    assert (runs.delivered > 0).all()


def test_nothing_is_overwritten(cli):
    Path("detour.toml").write_text("mine")
    assert cli("new", "detour") == (2, "error: detour.toml exists already, so nothing was written\n")
    assert [path.name for path in Path().iterdir()] == ["detour.toml"]


@pytest.mark.parametrize("name", ["my-way", "3d", "", "class", "random", "numpy", "gpsr", "packet", "none"])
def test_a_name_that_cannot_work_is_refused(cli, name):
    assert cli("new", name)[0] == 2
    assert not list(Path().iterdir())


def test_check_shows_the_users_line_and_a_command_that_repeats_it(cli):
    cli("new", "detour")
    status, text = cli("check", "detour.py:Detour", "--case", "void")
    assert status == 0
    assert text.startswith("weak  void: ")
    file = Path("detour.py")
    file.write_text(file.read_text().replace('self.drop(packet, "void")', "1 / 0"))
    status, text = cli("check", "detour.py", "--set", "beacon_interval_s=2")
    assert status == 1
    assert "Detour on node S at 20.000000 s: ZeroDivisionError" in text
    assert "detour.py, line 30, in route" in text
    again = cli(*shlex.split(text.partition("To repeat it: netsim ")[2]))
    assert again == (1, text[text.index("FAIL") :])
    refusal = "error: Detour: --set: beacon_interval: unknown key; did you mean beacon_interval_s?\n"
    assert cli("check", "detour.py", "--set", "beacon_interval=2") == (2, refusal)
