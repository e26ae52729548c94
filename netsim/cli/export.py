"""`netsim export`."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from ..errors import InputError
from .options import Folder, ProtocolName, RunNumber


def export(
    folder: Folder,
    pcap: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the first chosen run's frames, for Wireshark.")
    ] = None,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a table as CSV.")] = None,
    latex: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a table for LaTeX.")] = None,
    table: Annotated[
        str,
        typer.Option(metavar="NAME", help="comparison, paired, runs, a stored table or an analysis."),
    ] = "comparison",
    protocol: ProtocolName = None,
    run: RunNumber = None,
    force: Annotated[bool, typer.Option("--force", help="Replace files that exist.")] = False,
) -> None:
    """Write a packet capture, or a table as CSV or LaTeX."""
    targets = [path for path in (pcap, csv, latex) if path]
    if not targets:
        raise InputError("export: say what to write, with --pcap FILE, --csv FILE or --latex FILE")
    if len({path.resolve() for path in targets}) < len(targets):
        raise InputError("export: --pcap, --csv and --latex each need a file of their own")
    for target in targets:
        if os.path.isfile(target) and not force:  # noqa: PTH113 (Path.is_file raises on an overlong name)
            raise InputError(f"{target}: already exists; choose another name, or replace it with --force")
    from ..analysis.batches import chosen_runs
    from ..analysis.exports import write_csv, write_latex
    from ..analysis.words import run_name
    from ..results.results import load

    results = load(folder)
    runs = chosen_runs(results, protocol, run)
    if pcap:
        from ..traces.capture import write_capture

        frames = write_capture(results, runs[0], pcap)
        others = "; --protocol or --run chooses another" if len(runs) > 1 else ""
        print(f"{pcap}: {frames:,} frames of {run_name(results, runs[0])}{others}", file=sys.stderr)
    for path, write in (csv, write_csv), (latex, write_latex):
        if path:
            print(f"{path}: {write(results, table, runs, path):,} rows of {table}", file=sys.stderr)
