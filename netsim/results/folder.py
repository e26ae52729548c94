"""The result folder's format, and changes to it that are safe to interrupt at any moment.

`runs/KEY/` is one finished run, named by a hash of all that it depends on. It is built under `.partial/`
and renamed into place. `manifest.json` lists the runs of the latest campaign.
"""

import errno
import json
import math
import os
import shutil
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from filelock import FileLock, Timeout

from ..errors import InputError

FORMAT = 1
MANIFEST = "manifest.json"
RUNS = "runs"
EARLIER = "earlier"
REPORT = "report.html"
FIGURES = "figures"
FIGURE_LIST = ".written"
"""In `FIGURES`, names the report's own files, so that clearing them leaves a user's."""
_RUNS_CSV = "runs.csv"
_RECORD = "run.json"
_PARTIAL = ".partial"
NO_ROOM = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}

Manifest = dict[str, Any]
Record = dict[str, Any]
"""A finished run's `metrics`, with None for NaN, and the sizes of its `files`."""


def read_manifest(folder: Path) -> Manifest:
    """The manifest of a result folder in this format."""
    try:
        manifest: Manifest = json.loads((folder / MANIFEST).read_bytes())
        version = manifest["netsim_format"]
    except (FileNotFoundError, NotADirectoryError):
        unfinished = (
            "; its campaign has not finished, so run it again" if (folder / _PARTIAL).is_dir() else ""
        )
        raise InputError(f"{folder}: has no results ({MANIFEST} is missing){unfinished}") from None
    except (ValueError, KeyError, TypeError, RecursionError):
        if (folder / _PARTIAL).is_dir():
            problem = "is damaged; delete it and run the scenario again, which reuses the saved runs"
        else:
            problem = "is damaged, or was not written by netsim"
        raise InputError(f"{folder / MANIFEST}: {problem}") from None
    if version != FORMAT:
        raise InputError(f"{folder}: has results in format {version}, and this netsim reads format {FORMAT}")
    return manifest


def seal_run(draft: Path, metrics: Mapping[str, float]) -> None:
    """Completes a run's draft folder with its metrics and the size of each of its files."""
    sizes = {
        path.relative_to(draft).as_posix(): path.stat().st_size for path in draft.rglob("*") if path.is_file()
    }
    stored = {name: None if math.isnan(value) else value for name, value in metrics.items()}
    record = {"netsim_format": FORMAT, "metrics": stored, "files": sizes}
    (draft / _RECORD).write_text(json.dumps(record, default=lambda number: number.item()), encoding="utf-8")


def _read_record(run: Path) -> Record:
    record = json.loads((run / _RECORD).read_bytes())
    return {"metrics": record["metrics"], "files": record["files"]}


def scratch(folder: Path) -> "TemporaryDirectory[str]":
    """A folder to build files in. If a kill leaves it behind, the next campaign removes it."""
    (folder / _PARTIAL).mkdir(exist_ok=True)
    return TemporaryDirectory(dir=folder / _PARTIAL)


def clear_report(folder: Path) -> None:
    """Removes the report and its figures."""
    (folder / REPORT).unlink(missing_ok=True)
    listed = folder / FIGURES / FIGURE_LIST
    if listed.exists():
        names = listed.read_text(encoding="utf-8").split()
        for path in listed.parent.iterdir():
            if path.name in names:
                path.unlink()
        listed.unlink()


class ResultFolder:
    """A result folder. Write only to one that `claim` gave."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def saved(self, key: str) -> Record | None:
        """The record of a finished run, or None if it or any of its files is missing or cut short."""
        run = self.path / RUNS / key
        try:
            record = _read_record(run)
            whole = all((run / name).stat().st_size == size for name, size in record["files"].items())
            return record if whole else None
        except (OSError, ValueError, KeyError):
            return None

    def draft(self) -> Path:
        """A new name to build a file or a run's folder under."""
        return self.path / _PARTIAL / uuid.uuid4().hex

    def keep(self, draft: Path, key: str) -> Record:
        """Moves a sealed run into place."""
        run = self.path / RUNS / key
        if run.exists():
            run.rename(self.draft())
        return _read_record(draft.rename(run))

    def publish(self, manifest: Manifest, runs_csv: str) -> None:
        """Makes a campaign the latest. The one before moves to `earlier/` unless all its runs remain."""
        if (self.path / MANIFEST).exists():
            before = read_manifest(self.path)
            if {run["key"] for run in before["runs"]} - {run["key"] for run in manifest["runs"]}:
                self._archive()
        texts = {MANIFEST: json.dumps(manifest, default=str), _RUNS_CSV: runs_csv}
        drafts = {name: self._written(text) for name, text in texts.items()}
        # No moment may show the table or report of one campaign beside the manifest of another.
        (self.path / _RUNS_CSV).unlink(missing_ok=True)
        clear_report(self.path)
        for name, draft in drafts.items():
            draft.replace(self.path / name)

    def _written(self, text: str) -> Path:
        draft = self.draft()
        with draft.open("w", encoding="utf-8", newline="") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        return draft

    def _archive(self) -> None:
        draft, earlier = self.draft(), self.path / EARLIER
        draft.mkdir()
        earlier.mkdir(exist_ok=True)
        for name in (MANIFEST, _RUNS_CSV):
            if (self.path / name).exists():
                shutil.copy2(self.path / name, draft)
        last = max((int(path.name) for path in earlier.iterdir() if path.name.isdecimal()), default=0)
        draft.rename(earlier / str(last + 1))


@contextmanager
def claim(path: Path, say: Callable[[str], None]) -> Iterator[ResultFolder]:
    """Creates or reopens a result folder, waiting while another campaign writes to it."""
    path = path.absolute()
    _refuse_foreign(path)
    try:
        (path / _PARTIAL).mkdir(parents=True, exist_ok=True)
    except (NotADirectoryError, FileExistsError, PermissionError) as error:
        raise InputError(f"{path}: cannot be the result folder: {error.strerror}") from None
    lock = FileLock(path / ".lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        say(f"Waiting for another netsim that is writing to {path}")
        lock.acquire()
    try:
        (path / RUNS).mkdir(exist_ok=True)
        _discard_drafts(path)
        yield ResultFolder(path)
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        advice = "The finished runs are saved: make room, and the same command does the rest"
        raise OSError(error.errno, f"{path}: {os.strerror(error.errno)}. {advice}") from None
    finally:
        _discard_drafts(path)
        lock.release()


def _refuse_foreign(path: Path) -> None:
    """Keeps a campaign from writing over files that netsim did not make."""
    taken = [name for name in (_RUNS_CSV, REPORT, FIGURES) if (path / name).exists()]
    if (path / MANIFEST).exists():
        read_manifest(path)
    elif taken and not (path / _PARTIAL).exists():
        raise InputError(
            f"{path}: holds {taken[0]}, which netsim did not write; choose another folder with --out"
        )


def _discard_drafts(path: Path) -> None:
    for draft in (path / _PARTIAL).iterdir():
        if draft.is_dir():
            shutil.rmtree(draft, ignore_errors=True)
        else:
            draft.unlink()
