"""Having the report written by a process that loads its libraries while the campaign starts."""

import multiprocessing
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path

from ..results.folder import read_manifest
from .workers import can_fork, serve


@contextmanager
def reporter(ahead: bool) -> Iterator[Callable[[Path], None]]:
    """Gives a function that writes a result folder's report, in this process unless `ahead` can save time."""
    if not ahead or not can_fork() or "matplotlib" in sys.modules or multiprocessing.current_process().daemon:
        yield _write
        return
    theirs, ours = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.get_context("fork").Process(target=_wait_and_write, args=(os.getpid(), theirs))

    def write(folder: Path) -> None:
        try:
            ours.send(folder)
            process.join()
        finally:
            process.kill()  # After Ctrl-C, before the folder is unlocked.
        if process.exitcode:
            _write(folder)  # Raises here whatever went wrong there.

    with theirs, ours:
        process.start()
        try:
            yield write
        finally:
            process.kill()
            process.join()


def _wait_and_write(parent: int, connection: Connection) -> None:
    serve(parent)
    with suppress(Exception):
        for module in "netsim.report.page", "matplotlib.backends.backend_pdf", "scipy.special":
            import_module(module)
        _write(connection.recv())
        return
    sys.exit(1)


def _write(folder: Path) -> None:
    from ..report.page import write_report
    from ..results.results import Results

    write_report(Results(folder, read_manifest(folder)))
