"""The one reader of users' delimited text: flows, position tables and RSU sites."""

import csv
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress, islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from .arrays import Bools, Floats
from .errors import InputError
from .files import open_lines

if TYPE_CHECKING:
    import _csv

Columns = Mapping[str, Sequence[str]]
"""Each column's name, with the other headings that it may have."""

HEADER_LINES = 50
"""How far down a file the header may stand."""
MAX_ROWS = 100_000
"""Rows that are held as text at once, and so the limit for a table that is read whole."""

_SEPARATORS = ",;\t| "
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")


@dataclass(frozen=True)
class Table:
    """Rows of a file, by column."""

    path: Path
    lines: Sequence[int]
    """The line of the file that each row stands on."""
    cells: Mapping[str, Sequence[str]]
    headings: Mapping[str, str]
    """Which of its possible headings each column has."""
    separator: str

    def __len__(self) -> int:
        return len(self.lines)

    def where(self, keep: Sequence[bool]) -> "Table":
        """Some of the rows."""
        cells = {name: list(compress(column, keep)) for name, column in self.cells.items()}
        return replace(self, lines=list(compress(self.lines, keep)), cells=cells)

    def error(self, row: int, problem: str) -> InputError:
        """An error that names the file and the line of a row."""
        return InputError(f"{self.path}, line {self.lines[row]}: {problem}")

    def require(self, valid: Bools, column: str, rule: str) -> None:
        """Refuses the first row that is not valid, as "`column` must be `rule`"."""
        if not valid.all():
            row = int(valid.argmin())
            raise self.error(row, f"{column} must be {rule}, not {self.cells[column][row].strip()[:40]!r}")

    def text(self, column: str) -> list[str]:
        """A column with no space around its cells, and plain single spaces within them."""
        return list(map(" ".join, map(str.split, self.cells[column])))

    def numbers(self, column: str) -> Floats:
        """A column of finite numbers, with decimal points or commas."""
        cells = self.cells[column]
        if "," in "".join(cells):
            self._refuse_grouping(column)
            cells = [cell.replace(",", ".") for cell in cells]
        try:
            values = np.fromiter(map(float, cells), np.float64, len(cells))
        except ValueError:
            values = np.array([_number_or_nan(cell) for cell in cells])
        self.require(np.isfinite(values), column, "a number")
        return values

    def _refuse_grouping(self, column: str) -> None:
        """Refuses what may be thousands. Between semicolons that is 1.500, and elsewhere 1,500."""
        decimal, grouping = (",", ".") if self.separator == ";" else (".", ",")
        for row, cell in enumerate(self.text(column)):
            if grouping in cell and _GROUPED.fullmatch(cell):
                either = f"{cell.replace(grouping, '')} or {cell.replace(grouping, decimal)}"
                raise self.error(row, f"{column} {cell!r} is ambiguous; write {either}")


def _number_or_nan(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return math.nan


def read_table(path: Path, columns: Columns, optional: Columns | None = None) -> Table:
    """A whole table. Of the `optional` columns, those that the file has are in `cells`."""
    table, *more = islice(read_batches(path, columns, optional or {}), 2)
    if more:
        raise InputError(f"{path}: there are more rows than the limit of {MAX_ROWS:,}")
    return table


def read_batches(path: Path, columns: Columns, optional: Columns) -> Iterator[Table]:
    """A table of any length, in pieces. Titles above the header, empty rows and `#` comments are skipped."""
    with open_lines(path) as lines:
        header = _find_header(path, lines, columns, optional)
        reader = _split(lines, header.separator)
        if not (table := _batch(path, reader, header)):
            raise InputError(f"{path}: there are no rows under the header")
        while table:
            yield table
            table = _batch(path, reader, header)


def read_parquet_batches(path: Path, columns: Columns, optional: Columns) -> Iterator[Table]:
    """The same for a Parquet file, whose rows count as its lines."""
    import pyarrow
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            header = _Header(0, "", file.schema_arrow.names, {**columns, **optional})
            header.check(path, columns)
            chosen = {name: header.words[place] for name, place in header.places.items()}
            first = 1
            for batch in file.iter_batches(MAX_ROWS, columns=list(set(chosen.values())), use_threads=False):
                cells = {
                    name: [cell or "" for cell in batch[word].cast("string").to_pylist()]
                    for name, word in chosen.items()
                }
                yield Table(path, range(first, first + len(batch)), cells, header.spellings, "")
                first += len(batch)
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"{path}: bad Parquet file: {' '.join(str(error).split())}") from None


class _Header:
    """Where columns stand among the words of a line, whatever their case, spaces and punctuation."""

    def __init__(self, line: int, separator: str, words: Sequence[str], columns: Columns) -> None:
        self.line, self.separator, self.words = line, separator, words
        self._plain = [_plain(word) for word in words]
        self.spellings = {
            name: spelling
            for name, others in columns.items()
            if (spelling := next((word for word in (name, *others) if _plain(word) in self._plain), None))
        }
        self.places = {name: self._plain.index(_plain(word)) for name, word in self.spellings.items()}

    def missing(self, columns: Columns) -> list[str]:
        return [name for name in columns if name not in self.places]

    def check(self, path: Path, columns: Columns) -> None:
        if missing := ", ".join(self.missing(columns)):
            raise InputError(f"{path}: no column {missing}; the header must name {', '.join(columns)}")
        for name, place in self.places.items():
            if self._plain.count(self._plain[place]) > 1:
                raise InputError(f"{path}: there are two columns for {name}")


def _plain(word: str) -> str:
    return re.sub(r"[\W_]", "", word.casefold())


def _split(lines: Iterator[str], separator: str) -> "_csv.Reader":
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _find_header(path: Path, lines: Iterator[str], columns: Columns, optional: Columns) -> _Header:
    """The first line that names every column, under the first separator with which it does."""
    best = _Header(0, "", [], columns)
    for number, line in enumerate(islice(lines, HEADER_LINES), 1):
        for separator in _SEPARATORS:
            words = next(_split(iter([line[:10_000].lstrip("# ")]), separator), [])
            header = _Header(number, separator, words, {**columns, **optional})
            best = min(best, header, key=lambda candidate: len(candidate.missing(columns)))
        if not best.missing(columns):
            break
    best.check(path, columns)
    return best


def _batch(path: Path, reader: "_csv.Reader", header: _Header) -> Table:
    """The next `MAX_ROWS` rows. They are kept end to end, as a list for each would take twice the time."""
    needed, width = max(header.places.values()) + 1, len(header.words)
    lines: list[int] = []
    cells: list[str] = []
    try:
        for row in reader:
            if len(row) != width or not row[0][:1].isalnum():
                if _is_skipped(row, needed):
                    continue
                if len(row) < needed or "".join(row[width:]).strip():
                    raise csv.Error(f"{len(row)} cells under {width} headings")
            cells += row[:needed]
            lines.append(header.line + reader.line_num)
            if len(lines) == MAX_ROWS:
                break
    except csv.Error as error:
        raise InputError(f"{path}, line {header.line + reader.line_num}: {error}") from None
    columns = {name: cells[place::needed] for name, place in header.places.items()}
    return Table(path, lines, columns, header.spellings, header.separator)


def _is_skipped(row: list[str], needed: int) -> bool:
    """Whether a row is empty or a comment. A full one that starts like "#DIV/0!" or "#7" is data."""
    if not "".join(row).strip():
        return True
    return row[0].startswith("#") and (len(row) < needed or not row[0][1:2].strip())
