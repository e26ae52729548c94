"""Where the RSUs stand."""

import warnings

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..mobility.geography import LATITUDE, LONGITUDE, Projection
from ..tables import Table, read_table
from .settings import MOST_RSUS, RsuSettings

_COLUMNS = {"x": ("x_m", *LONGITUDE), "y": ("y_m", *LATITUDE)}


def rsu_sites(
    settings: RsuSettings, junctions: Floats, projection: Projection | None
) -> tuple[tuple[str, ...], Floats]:
    """Each RSU's name and x, y row. The `junctions` and the `projection` are the vehicles' tracks'."""
    if settings.file:
        table = read_table(settings.file, _COLUMNS, {"name": ()})
        _check_count(table.path, len(table))
        return _names(table) if "name" in table.cells else _numbered(len(table)), _metres(table, projection)
    sites = _placed(settings, junctions)
    return _numbered(len(sites)), sites


def _numbered(count: int) -> tuple[str, ...]:
    return tuple(f"rsu{number}" for number in range(count))


def _names(table: Table) -> tuple[str, ...]:
    names = table.text("name")
    is_first = [bool(name) and names.index(name) == row for row, name in enumerate(names)]
    table.require(np.array(is_first), "name", "a name that no other RSU has")
    return tuple(names)


def _placed(settings: RsuSettings, junctions: Floats) -> Floats:
    if not settings.junctions:
        return np.array(settings.positions, float).reshape(-1, 2)
    if not len(junctions):
        raise InputError("rsus.junctions: there are none; use the Manhattan grid, or give mobility.network")
    if settings.junctions == "all":
        _check_count("rsus.junctions", len(junctions))
        return junctions
    if settings.junctions > len(junctions):
        raise InputError(f"rsus.junctions: there are only {len(junctions)} junctions")
    return _spread(junctions, settings.junctions)


def _metres(table: Table, projection: Projection | None) -> Floats:
    path, x, y = table.path, table.numbers("x"), table.numbers("y")
    if table.headings["x"] not in LONGITUDE:
        return np.column_stack([x, y])
    if projection is None:
        raise InputError(f"{path}: sites in degrees need a trace in degrees, or a network with a projection")
    try:
        return np.column_stack(projection.metres(x, y))
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


def _check_count(source: object, count: int) -> None:
    if count > MOST_RSUS:
        raise InputError(f"{source}: {count:,} RSUs are past the limit of {MOST_RSUS:,}")


def _spread(places: Floats, count: int) -> Floats:
    """The places nearest to the centres of k-means clusters, which start as far apart as they can."""
    from scipy.cluster.vq import kmeans2

    starts, gap_m = [], np.full(len(places), np.inf)
    for _ in range(count):
        starts.append(places[gap_m.argmax()])
        gap_m = np.minimum(gap_m, np.hypot(*(places - starts[-1]).T))
    with warnings.catch_warnings(action="ignore"):  # A cluster that empties keeps its centre.
        centres, _ = kmeans2(places, np.array(starts), minit="matrix")
    taken = np.zeros(len(places), bool)
    for centre in centres:
        taken[np.where(taken, np.inf, np.hypot(*(places - centre).T)).argmin()] = True
    return places[taken]
