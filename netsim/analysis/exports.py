"""Tables by name, as CSV and LaTeX."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from .. import analysis
from ..errors import InputError, suggestion
from ..results.output import output_file
from ..results.results import Results
from ..results.spreadsheet import csv_text
from .ranking import RANKED_BY
from .summary import comparison_table, difference_table, leaderboard_table
from .words import title_of

_MEANS: dict[str, tuple[Callable[[Results], pd.DataFrame], ...]] = {
    "comparison": (Results.comparison, comparison_table),
    "paired": (analysis.paired, difference_table),
    "leaderboard": (analysis.leaderboard, leaderboard_table),
}
"""The tables of means over seeds, as numbers and as text."""
_NOT_OF_RUNS = {"graph", "link_lifetimes", *_MEANS}
_ROWS_AT_ONCE = 100_000
_MOST_LATEX_ROWS = 10_000
_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "±": r"$\pm$", "[": "{[}", "*": "{*}", "\n": " "}
)


def _parts(results: Results, name: str, runs: list[int], as_text: bool) -> Iterator[pd.DataFrame]:
    """A table in as many pieces as keep it out of memory. Means come `as_text`, or else as numbers."""
    analyses = sorted(set(analysis.__all__) - _NOT_OF_RUNS)  # type: ignore[attr-defined]
    if name in results.tables:
        yield from (results.table(name, [run]) for run in runs)
    elif name in analyses:
        yield getattr(analysis, name)(results, runs)
    elif name == "link_lifetimes":
        yield from (analysis.link_lifetimes(results, run) for run in runs)
    elif name == "runs":
        yield results.runs.loc[runs]
    elif name in _MEANS:
        yield _rows_of(results, runs, _means(results, name, as_text))
    else:
        known = [*_MEANS, "runs", *results.tables, *analyses, "link_lifetimes"]
        hint = suggestion(name, known) or f"; it has {', '.join(known)}"
        raise InputError(f"{results.folder}: has no {name} table{hint}")


def _means(results: Results, name: str, as_text: bool) -> pd.DataFrame:
    if name == "paired" and results.runs["protocol"].nunique() < 2:
        raise InputError(f"{results.folder}: has one protocol, and paired differences need two")
    numbers, text = _MEANS[name]
    table = text(results) if as_text else numbers(results)
    if name == "leaderboard" and table.empty:
        raise InputError(f"{results.folder}: has no leaderboard, which needs traffic and two or more cases")
    return table


def _rows_of(results: Results, runs: list[int], means: pd.DataFrame) -> pd.DataFrame:
    """The rows for the sweep points and protocols of some runs."""
    keys = [key for key in (*results.swept, "protocol") if key in means]
    own, chosen = (
        pd.MultiIndex.from_frame(frame[keys].map(str)) for frame in (means, results.runs.loc[runs])
    )
    return means[own.isin(chosen)]


def _readable(table: pd.DataFrame) -> pd.DataFrame:
    if "payload" in table:
        return table.assign(payload=table["payload"].map(bytes.hex, na_action="ignore"))
    return table


def write_csv(results: Results, name: str, runs: list[int], path: Path) -> int:
    """Writes a table that is safe to open in a spreadsheet, and returns its number of rows."""
    rows = 0
    with output_file(results, path) as file:
        for number, part in enumerate(_parts(results, name, runs, as_text=False)):
            for first in range(0, max(len(part), 1), _ROWS_AT_ONCE):
                piece = _readable(part.iloc[first : first + _ROWS_AT_ONCE])
                file.write(csv_text(piece, header=number == first == 0).encode())
            rows += len(part)
    return rows


def write_latex(results: Results, name: str, runs: list[int], path: Path) -> int:
    """Writes a `tabular` for the `booktabs` package, and returns its number of rows."""
    lines: list[str] = []
    for part in _parts(results, name, runs, as_text=True):
        if len(lines) + len(part) > _MOST_LATEX_ROWS:
            raise InputError(f"{name}: has over {_MOST_LATEX_ROWS:,} rows, too many to typeset; use --csv")
        lines += map(_latex_row, _readable(part).itertuples(index=False))
    words = {"protocol", "baseline", *part.select_dtypes(exclude="number")} - {
        "n",
        *results.headline,
        *RANKED_BY,
    }
    sides = "".join("l" if column in words else "r" for column in part.columns)
    header = _latex_row(column if column == "n" else title_of(column) for column in part.columns)
    text = [rf"\begin{{tabular}}{{{sides}}}", r"\toprule", header, r"\midrule", *lines, r"\bottomrule"]
    with output_file(results, path) as file:
        file.write("\n".join([*text, r"\end{tabular}", ""]).encode())
    return len(lines)


def _latex_row(cells: Any) -> str:
    texts = ("" if pd.isna(cell) else f"{cell:.6g}" if isinstance(cell, float) else cell for cell in cells)
    return " & ".join(str(text).translate(_LATEX) for text in texts) + r" \\"
