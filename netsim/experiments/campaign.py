"""`netsim.run`: doing the runs that a result folder lacks."""

from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from ..errors import InputError
from ..results.folder import Record, ResultFolder, claim
from ..scenario.loading import Source
from .jobs import Failure, Job
from .kinds import load_scenario
from .plan import Plan, Run
from .reporter import reporter
from .workers import Finished, run_here, run_in_processes

if TYPE_CHECKING:
    from ..results.results import Results

_FAILURES_SHOWN = 5


class RunsFailed(RuntimeError):
    """Some runs of a campaign failed. The others are saved, and are in `results`."""

    def __init__(self, results: "Results", bad_input: bool) -> None:
        self.results = results
        self.bad_input = bad_input
        failures, points = results.failures, results.manifest["points"]
        lines = [f"{len(failures)} of {len(failures) + len(results.runs)} runs failed"]
        for failure in failures[:_FAILURES_SHOWN]:
            swept = "".join(f", {key} = {value}" for key, value in points[failure["point"]]["swept"].items())
            lines.append(f"\n{failure['protocol']}, seed {failure['seed']}{swept}: {failure['message']}")
            lines.append(f"To repeat it: {failure['repeat']}")
        if len(failures) > _FAILURES_SHOWN:
            lines.append(f"\nThe others are listed under `failures` in {results.folder / 'manifest.json'}")
        super().__init__("\n".join(lines))


def run(
    scenario: Source,
    out: str | Path | None = None,
    *,
    overrides: Mapping[str, Any] | None = None,
    protocols: list[Any] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    trace: bool = False,
    report: bool = True,
    quiet: bool = False,
) -> "Results":
    """Runs a scenario, given as a file, a shipped name or a dict, and returns its results.

    Runs that `out` already holds are not repeated. If any run fails, the rest are saved and
    `RunsFailed` is raised.

    Args:
        out: The result folder, by default `results/NAME`.
        overrides: Values by dotted key, as `--set` gives them.
        protocols: Names, `FILE.py:CLASS` texts or classes, in place of the scenario's.
        jobs: The number of worker processes, by default one for each core. 1 runs in this process.
        scheduler: The address of a Dask scheduler whose workers do the runs.
        trace: Whether to record hops, control frames, link breaks and positions too.
        report: Whether to write `report.html` and its figures, which takes about a second.
        quiet: Whether to leave out the progress bar and the notes.
    """
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs: should be at least 1, not {jobs}")
    changes = {**(overrides or {}), **({} if protocols is None else {"protocols": protocols})}
    console = Console(stderr=True, quiet=quiet, markup=False, highlight=False, emoji=False, soft_wrap=True)
    workers = jobs or _cores()
    with reporter(ahead=report and workers > 1) as write_report:
        plan = Plan(load_scenario(scenario, changes), trace)
        path = Path("results", plan.scenario.name) if out is None else Path(out).expanduser()
        missing = [run for run in plan.runs if not ResultFolder(path).saved(run.key)]
        _check_inputs(plan, missing)
        if missing and scheduler is None:
            plan.scenario.kind.warm_up([run.trial for run in missing])
        with claim(path, console.print) as folder:
            saved, failed = _do_missing(plan, folder, workers, scheduler, console)
            results = _publish(plan.manifest(saved, failed, path), folder)
            if report:
                write_report(folder.path)
    if failed:
        raise RunsFailed(results, all(failure.bad_input for failure in failed.values()))
    return results


def _cores() -> int:
    from loky import cpu_count

    return int(cpu_count())


def _check_inputs(plan: Plan, runs: list[Run]) -> None:
    """Checks each world and each protocol's options once, so that bad input stops a campaign at its start."""
    checked: set[str] = set()
    for run in runs:
        if not checked >= {run.world_key, run.protocol_key}:
            checked |= {run.world_key, run.protocol_key}
            try:
                plan.scenario.kind.check(run.trial)
            except InputError as error:
                raise InputError(f"{plan.scenario.points[run.point].source}: {error}") from None


def _do_missing(
    plan: Plan, folder: ResultFolder, workers: int, scheduler: str | None, console: Console
) -> tuple[dict[str, Record], dict[str, Failure]]:
    trials = {run.key: run.trial for run in plan.runs}
    saved = {key: record for key in trials if (record := folder.saved(key))}
    failed = {}
    jobs = [
        Job(key, plan.scenario.kind, trial, folder.draft())
        for key, trial in trials.items()
        if key not in saved
    ]
    if saved:
        console.print(f"{len(saved)} of {len(trials)} runs are already saved")
    # Without a thread of its own, the bar does not keep workers from being forked.
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    bar = Progress(
        *columns, console=console, auto_refresh=False, transient=True, disable=not _is_live(console)
    )
    with bar, closing(_start(jobs, plan, workers, scheduler, console)) as finished:
        task = bar.add_task("Running", total=len(trials), completed=len(saved))
        shown_at = 0.0
        for job, failure in finished:
            plan.dependencies.check_unchanged()
            if failure:
                failed[job.key] = failure
            else:
                saved[job.key] = folder.keep(job.draft, job.key)
            due = bar.get_time() > shown_at + 0.1
            shown_at = bar.get_time() if due else shown_at
            bar.update(task, advance=1, refresh=due)
    return saved, failed


def _is_live(console: Console) -> bool:
    return console.is_terminal and not console.quiet


def _start(jobs: list[Job], plan: Plan, workers: int, scheduler: str | None, console: Console) -> Finished:
    if scheduler is not None and jobs:
        from .cluster import run_on_cluster

        return run_on_cluster(jobs, plan.dependencies, scheduler, console.print)
    if min(workers, len(jobs)) <= 1:
        return run_here(jobs)
    return run_in_processes(jobs, plan.dependencies, min(workers, len(jobs)))


def _publish(manifest: dict[str, Any], folder: ResultFolder) -> "Results":
    from ..results.results import Results
    from ..results.spreadsheet import csv_text

    results = Results(folder.path, manifest)
    folder.publish(manifest, csv_text(results.runs))
    return results
