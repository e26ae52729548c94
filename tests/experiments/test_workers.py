"""Real worker processes. Scripts fork their campaigns from one warm process, to keep these tests short."""

import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import netsim
from netsim.report.page import write_report

NOTEBOOK = """
import threading
import netsim

SHARE = 0.5

class Mine(netsim.Protocol):
    class Options(netsim.Protocol.Options):
        scale: float = 1

    def route(self, packet):
        if self.random.random() < SHARE * self.options.scale:
            self.drop(packet, "chance")
        else:
            self.forward(packet, packet.dst)

def run(out, jobs):
    changes = {"protocols": [Mine, "lossy.py:Lossy"], "sweep.protocol.Mine.scale": [0, 1, 2]}
    netsim.run("study/study.toml", out, overrides=changes, jobs=jobs, report=False)

run("alone", 1)
run("forked", 2)
threading.Thread(target=threading.Event().wait, daemon=True).start()  # As in a notebook's kernel.
run("spawned", 2)
"""

DISTURBED = """
import os, random, signal, time, traceback
from pathlib import Path
import netsim

def run(out, repeats=25):
    netsim.run("study/study.toml", out, overrides={"repeats": repeats}, jobs=2, report=False, quiet=True)

def start(out, repeats=25):
    if pid := os.fork():
        return pid
    os.setpgid(0, 0)
    try:
        run(out, repeats)
    except KeyboardInterrupt:
        os._exit(130)
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)

def status(pid):
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])

def await_progress(out):
    saved = len(list(Path(out).glob("runs/*")))
    while len(list(Path(out).glob("runs/*"))) == saved < 50:
        time.sleep(0.002)

netsim.run("study/study.toml", "calm", overrides={"repeats": 25}, jobs=1, report=False)

chance = random.Random(1)
for attempt in range(20):
    pid = start("killed")
    if attempt % 2:
        await_progress("killed")
    time.sleep(chance.uniform(0, 0.01))
    os.kill(pid, signal.SIGKILL)
    status(pid)
assert len(list(Path("killed").glob("runs/*"))) >= 10
run("killed")

signal.signal(signal.SIGINT, signal.default_int_handler)
pid = start("stopped")
await_progress("stopped")
os.killpg(pid, signal.SIGINT)
assert status(pid) == 130
run("stopped")

assert [status(pid) for pid in [start("shared", 5), start("shared", 5)]] == [0, 0]
"""

CRASH = """
import netsim

class Raises(netsim.Protocol):
    def start(self):
        self.no_such_method()

changes = {"protocols": ["lossy.py", Raises], "sweep.protocol.Lossy.scale": [2, 1, 0], "repeats": 1}
try:
    netsim.run("study/study.toml", "out", overrides=changes, jobs=2, report=False)
except netsim.RunsFailed as error:
    print(error)
"""

REPORTED = """
import multiprocessing, shutil, sys
from pathlib import Path
import netsim

def run(**changes):
    try:
        netsim.run("study/study.toml", "out", overrides=changes, jobs=2)
    except (netsim.InputError, OSError) as error:
        print(type(error).__name__)
    print("matplotlib" in sys.modules, multiprocessing.active_children())

run(repeats=0)
run()
shutil.copy("out/report.html", "ahead.html")
shutil.rmtree("out/figures")
Path("out/figures").touch()
run()
"""


def python(script):
    Path("script.py").write_text(script)
    ended = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True, timeout=300)
    assert ended.returncode == 0, ended.stderr
    return ended.stdout


def test_an_unguarded_script_gets_the_same_results_from_any_workers(study):
    python(NOTEBOOK)
    alone = netsim.load("alone")
    sent_on = alone.runs[alone.runs.protocol == "Mine"].groupby("protocol.Mine.scale").delivered.sum()
    assert sent_on[0] > sent_on[1] > sent_on[2] == 0
    for out in "forked", "spawned":
        assert Path(out, "runs.csv").read_bytes() == Path("alone/runs.csv").read_bytes()
        assert_frame_equal(netsim.load(out).packets, alone.packets)


def test_kills_ctrl_c_and_a_second_command_change_no_result(study):
    python(DISTURBED)
    calm = netsim.load("calm")
    for out in "killed", "stopped":
        assert Path(out, "runs.csv").read_bytes() == Path("calm/runs.csv").read_bytes()
        assert_frame_equal(netsim.load(out).packets, calm.packets)
    assert netsim.load("shared").runs.pdr.tolist() == calm.runs[calm.runs.seed <= 5].pdr.tolist()


def test_a_run_that_raises_or_kills_its_worker_fails_alone(study, hook):
    hook("if self.options.scale == 2: import os; os._exit(9)")
    message = python(CRASH)
    assert "Lossy, seed 1, protocol.Lossy.scale = 2: the worker process died" in message
    assert "script.py, line 6, in start\n    self.no_such_method()" in message
    assert pd.read_csv("out/runs.csv")["protocol.Lossy.scale"].tolist() == [1, 0]


@pytest.mark.skipif(sys.platform != "linux", reason="only there is a process forked")
def test_another_process_writes_the_same_report_and_its_errors_are_raised_here(study):
    assert python(REPORTED).splitlines() == [
        "InputError",
        "False []",
        "False []",
        "FileExistsError",
        "True []",
    ]
    Path("out/figures").unlink()
    assert write_report(netsim.load("out")).read_bytes() == Path("ahead.html").read_bytes()
