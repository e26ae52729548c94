"""Runs a SUMO configuration, and keeps its trace in the user's cache folder."""

import hashlib
import os
import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from platformdirs import user_cache_path

from ..errors import InputError
from ..files import read_xml, sha256_of
from .samples import seconds

_INPUT_OPTIONS = {
    "net-file": ("net", "n"),
    "route-files": ("routes", "r"),
    "additional-files": ("additional", "a"),
    "weight-files": ("weights", "w"),
    "load-state": (),
    "fcd-output.filter-edges.input-file": (),
    "device.fcd-replay.files": (),
    "astar.all-distances": (),
    "astar.landmark-distances": (),
}
"""The options that name files to read, with their synonyms."""
_INCLUDING_TAGS = {"include", "rerouter", "variableSpeedSign", "calibrator"}
_MARGIN_S = 10.0
"""Recorded on both sides of a time window, so that it lies between samples."""
_FIXED_OPTIONS = {
    "random": "false",
    "remote-port": "0",
    "xml-validation": "never",
    "no-step-log": "true",
    "no-warnings": "true",
    "output-prefix": "netsim-",
    "fcd-output.geo": "false",
    "fcd-output.skip-empty": "false",
    "fcd-output.attributes": "x,y",
}


def is_configuration(path: Path) -> bool:
    """Whether a file is one for SUMO to run."""
    return path.name.lower().endswith((".sumocfg", ".sumo.cfg"))


class Configuration:
    """A `.sumocfg` file, with the files that it reads and the folders that it writes to."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self._options: dict[str, str] = {}
        read_xml(
            self.path, lambda tag, found: self._options.update({tag: found.get("value", found.get("v", ""))})
        )
        self.inputs = [self.path, *(file for option in _INPUT_OPTIONS for file in self._files(option))]
        self._outputs = [self.path.parent / value for value in self._options.values() if "/" in value]
        if not (networks := self._files("net-file")):
            raise InputError(f"{path}: there is no net-file in this SUMO configuration")
        self.network = networks[0]
        for file in self._files("additional-files"):
            self._scan(file)

    def _files(self, option: str) -> list[Path]:
        names = ",".join(self._options.get(name, "") for name in (option, *_INPUT_OPTIONS[option]))
        files = [self.path.parent / name.strip() for name in names.split(",") if name.strip()]
        for file in files:
            if not file.is_file():
                raise InputError(f"{self.path}: {option}: there is no file {file}")
        return files

    def _scan(self, additional: Path) -> None:
        """Finds the files that an additional file includes, and those that its detectors write."""
        included: list[Path] = []

        def on_element(tag: str, attributes: dict[str, str]) -> None:
            files = included if tag in _INCLUDING_TAGS else self._outputs
            for key in attributes.keys() & {"href", "file", "dest"}:
                files.append(Path(os.path.normpath(additional.parent / attributes[key])))

        read_xml(additional, on_element)
        for file in included:
            if file not in self.inputs:
                self.inputs.append(file)
                self._scan(file)

    def run(self, seed: int | None = None, window_s: tuple[float, float] | None = None) -> Path:
        """The trace, from the cache if SUMO, its input and these arguments have not changed."""
        from filelock import FileLock

        options = dict(_FIXED_OPTIONS)
        if seed is not None:
            options["seed"] = str(seed % 2**31)
        if window_s:
            begin_s = self._begin_s()
            if window_s[1] <= begin_s:
                raise InputError(
                    f"{self.path}: SUMO begins at {begin_s:g} s; set mobility.start_s to that or later"
                )
            options["device.fcd.begin"] = str(max(begin_s, window_s[0] - _MARGIN_S))
            options["end"] = str(window_s[1] + _MARGIN_S)
        program = self._program()
        causes = options, program.stat().st_size, program.stat().st_mtime, *map(sha256_of, self.inputs)
        digest = hashlib.sha256(repr(causes).encode())
        trace = user_cache_path("netsim") / "sumo" / f"{digest.hexdigest()[:32]}.fcd.xml.gz"
        trace.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(trace.with_suffix(".lock")):
            if not trace.exists():
                self._simulate(program, options, trace)
        return trace

    def _begin_s(self) -> float:
        try:
            return seconds(self._options.get("begin", "0"))
        except ValueError as error:
            raise InputError(f"{self.path}: begin: {error}") from None

    def _program(self) -> Path:
        """The `eclipse-sumo` package's SUMO, or else the one on the search path."""
        package = find_spec("sumo")
        folder = Path(package.origin).parent / "bin" if package and package.origin else None
        if program := shutil.which("sumo", path=folder) or shutil.which("sumo"):
            return Path(program)
        raise InputError(f"{self.path}: running this needs SUMO: pip install 'netsim-vanet[sumo]'")

    def _simulate(self, program: Path, options: dict[str, str], trace: Path) -> None:
        """Runs on a copy, so that the configuration's own outputs never replace the user's files."""
        with TemporaryDirectory(dir=trace.parent) as scratch:

            def copy_of(file: Path) -> Path:
                copy = Path(scratch, "copy", *Path(os.path.normpath(file)).parts[1:])
                copy.parent.mkdir(parents=True, exist_ok=True)
                return copy

            for file in self._outputs:
                copy_of(file)
            for file in self.inputs:
                shutil.copyfile(file, copy_of(file))
            command: list[str | Path] = [
                program,
                "-c",
                copy_of(self.path),
                "--fcd-output",
                Path(scratch, "fcd.xml.gz"),
            ]
            command += [f"--{name}={value}" for name, value in options.items()]
            done = subprocess.run(command, cwd=scratch, capture_output=True, text=True, errors="replace")
            if done.returncode:
                said = " ".join(done.stderr.replace(str(Path(scratch, "copy")), "").split())[:400]
                raise InputError(f"{self.path}: SUMO failed: {said or f'exit status {done.returncode}'}")
            next(Path(scratch).glob("*fcd*.gz")).replace(trace)
