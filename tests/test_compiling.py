import os
import shutil
import subprocess
import sys
from pathlib import Path

import cloudpickle
import numba
import pytest

import netsim
from netsim import kernel
from netsim.radio.pathloss import log_distance_db

CALLEE = "from netsim import kernel\n\n@kernel\ndef factor():\n    return {}\n"
CALLER = (
    "from netsim import kernel\nfrom callee import factor\n\n@kernel\ndef twice():\n    return 2 * factor()\n"
)


def test_a_kernel_compiles_once_outside_its_package_and_again_when_a_callee_or_the_linker_changes(tmp_path):
    source = tmp_path / "source"
    shutil.copytree(Path(netsim.__file__).parent, source / "netsim", ignore=lambda *_: ["__pycache__"])
    (source / "caller.py").write_text(CALLER)

    def run(factor):
        (source / "callee.py").write_text(CALLEE.format(factor))
        command = [sys.executable, "-B", "-c", "import caller; print(caller.twice())"]
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        done = subprocess.run(
            command, cwd=source, env=environment, capture_output=True, text=True, check=True
        )
        return int(done.stdout), "Compiling" in done.stderr

    assert [run(3), run(3), run(4)] == [(6, True), (6, False), (8, True)]
    assert sorted(path.name for path in source.iterdir()) == ["callee.py", "caller.py", "netsim"]
    with (source / "netsim/linking.py").open("a") as linker:
        linker.write("# An upgrade.\n")
    assert run(4) == (8, True)


def test_a_cache_folder_that_cannot_be_made_is_named_in_one_line(tmp_path):
    (tmp_path / "file").touch()
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "file/cache")}
    command = [sys.executable, "-m", "netsim", "run", "city"]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 2
    assert done.stderr.count("\n") == 1
    assert "file/cache: cannot write kernels here. Set NUMBA_CACHE_DIR" in done.stderr


@kernel
def _factorial(number):
    print("at", number)
    return 1 if number < 2 else number * _factorial(number - 1)


@kernel
def _doubled_factorial(number):
    return 2 * _factorial(number)


def test_a_kernel_that_another_calls_may_recurse_and_print(capsys):
    assert _doubled_factorial(3) == 12
    assert capsys.readouterr().out == "at 3\nat 2\nat 1\n"


def test_a_kernel_can_be_called_from_plain_numba_and_sent_to_a_worker():
    assert numba.njit(lambda: log_distance_db(100.0, 40.0, 2.0))() == pytest.approx(80)
    assert cloudpickle.loads(cloudpickle.dumps(log_distance_db))(10.0, 40.0, 2.0) == pytest.approx(60)
