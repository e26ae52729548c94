"""Spreading jobs over workers, and the workers of this machine."""

import gc
import itertools
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from .identity import Dependencies
from .jobs import Failure, Job, execute, pack, unpack

Finished = Generator[tuple[Job, Failure | None], None, None]

DIED = Failure("the worker process died during this run; it may have run out of memory")

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def completed(
    jobs: Iterable[Job], submit: Callable[[Job], Future[Any]], window: int
) -> Iterator[tuple[Job, Future[Any]]]:
    """Keeps up to `window` jobs submitted, and yields each as it ends."""
    waiting = iter(jobs)
    running: dict[Future[Any], Job] = {}
    while True:
        running |= {submit(job): job for job in itertools.islice(waiting, window - len(running))}
        if not running:
            return
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            yield running.pop(future), future


def run_here(jobs: list[Job]) -> Finished:
    """Runs the jobs in this process, where a debugger can follow them."""
    for job in jobs:
        yield job, execute(job, job.draft)


def run_in_processes(jobs: list[Job], dependencies: Dependencies, workers: int) -> Finished:
    """Runs the jobs in worker processes.

    A worker that dies takes the pool with it, so the jobs then under way are each tried again alone.
    """
    waiting = iter(jobs)
    while True:
        suspects: list[Job] = []
        yield from _until_broken(waiting, suspects, dependencies, workers)
        if not suspects:
            return
        for job in suspects:
            guilty: list[Job] = []
            yield from _until_broken(iter([job]), guilty, dependencies, 1)
            if guilty:
                yield job, DIED


def _until_broken(
    waiting: Iterator[Job], lost: list[Job], dependencies: Dependencies, workers: int
) -> Finished:
    """Takes jobs from `waiting` until it is empty or a worker dies, and adds those cut short to `lost`."""
    with _pool(workers) as pool:

        def submit(job: Job) -> Future[Any]:
            try:
                future: Future[Any] = pool.submit(_work, pack(job, dependencies.modules))
            except BrokenExecutor as error:
                future = Future()
                future.set_exception(error)
            return future

        while_whole = iter(lambda: None if lost else next(waiting, None), None)
        for job, future in completed(while_whole, submit, 2 * workers):
            if isinstance(future.exception(), BrokenExecutor):
                lost.append(job)
            else:
                yield job, future.result()


@contextmanager
def _pool(workers: int) -> Iterator[Any]:
    """Forked workers start with the kernels loaded, a second sooner, but are not safe everywhere."""
    from loky import ProcessPoolExecutor

    for library in "pandas", "pyarrow.parquet":  # Once here, rather than in each forked worker.
        import_module(library)

    context = multiprocessing.get_context("fork") if can_fork() else None
    pool = ProcessPoolExecutor(
        workers, context=context, initializer=serve, initargs=(os.getpid(),), env=_ONE_THREAD
    )
    try:
        yield pool
    finally:
        pool.shutdown(kill_workers=True)


def can_fork() -> bool:
    return sys.platform == "linux" and threading.active_count() == 1 and "torch" not in sys.modules


def serve(parent: int) -> None:
    """Leaves Ctrl-C to the parent, and ends this worker when the parent is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _work(packed: bytes) -> Failure | None:
    job = unpack(packed)
    failure = execute(job, job.draft)
    sys.stdout.flush()  # Workers are killed at the end, with whatever a protocol printed.
    gc.freeze()  # The pool collects garbage between jobs, and would search and so copy all that was forked.
    return failure
