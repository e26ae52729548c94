"""A spatial index of the nodes that exist, so that a frame's cost does not grow with the map."""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats, Ints, Records
from ..kernels import kernel, records, share
from ..units import NEVER, NS_PER_S
from .motion import Motion, leg_at, state_at

_MOST_CELLS_A_SIDE = 128
_DRIFT_M = 40.0
"""How far a node may move from its cell before the index is rebuilt."""


class Grid(NamedTuple):
    """Nodes sorted by square cell, row by row. Until it expires, every node keeps its velocity."""

    motion: Motion
    up: Bools
    least_cell_m: float
    layout: Records
    spots: Records
    cell_starts: Ints
    cell_of: Ints
    found: Ints
    """With their squared distances in `found_m2`, the answer of the latest `nearby`."""
    found_m2: Floats


def make_grid(motion: Motion, usual_radius_m: float, up: Bools | None = None) -> Grid:
    """An index in which no node exists yet, or one that goes by the `up` of another."""
    count = len(motion.legs)
    layout = records(1, built_ns=int, expires_ns=int, x=float, y=float, cell_m=float, columns=int, rows=int)
    return share(
        Grid(
            motion=motion,
            up=np.zeros(count, bool) if up is None else up,
            least_cell_m=max(usual_radius_m / 6, _DRIFT_M),
            layout=layout,
            spots=records(count, node=int, x=float, y=float, vx=float, vy=float),
            cell_starts=np.zeros((_MOST_CELLS_A_SIDE + 1) ** 2 + 2, np.int64),
            cell_of=np.zeros(count, np.int64),
            found=np.zeros(count, np.int64),
            found_m2=np.zeros(count),
        )
    )


def expire(grid: Grid) -> None:
    """Call after a change to `up`, or to a node's track."""
    grid.layout["expires_ns"] = 0


@kernel
def _lay_out(grid: Grid, now_ns: int) -> None:
    layout = grid.layout[0]
    layout.built_ns, layout.expires_ns = now_ns, NEVER
    west, south, east, north, top_speed = math.inf, math.inf, -math.inf, -math.inf, 1e-3
    for node in range(len(grid.up)):
        if grid.up[node]:
            x, y, vx, vy = state_at(grid.motion, node, now_ns)
            west, south, east, north = min(west, x), min(south, y), max(east, x), max(north, y)
            top_speed = max(top_speed, max(abs(vx), abs(vy)))
            layout.expires_ns = min(layout.expires_ns, leg_at(grid.motion, node, now_ns).until_ns)
    if west > east:
        west = south = east = north = 0.0
    layout.expires_ns = min(layout.expires_ns, now_ns + int(_DRIFT_M / top_speed * NS_PER_S))
    layout.x, layout.y = west, south
    layout.cell_m = max(grid.least_cell_m, max(east - west, north - south) / _MOST_CELLS_A_SIDE)
    layout.columns = int((east - west) / layout.cell_m) + 1
    layout.rows = int((north - south) / layout.cell_m) + 1


@kernel
def _rebuild(grid: Grid, now_ns: int) -> None:
    """A counting sort. Cell `c` ends up as `spots[cell_starts[c]:cell_starts[c + 1]]`."""
    _lay_out(grid, now_ns)
    layout, starts = grid.layout[0], grid.cell_starts
    cells = layout.columns * layout.rows
    for cell in range(cells + 2):
        starts[cell] = 0
    for node in range(len(grid.up)):
        if grid.up[node]:
            x, y, _, _ = state_at(grid.motion, node, now_ns)
            row, column = int((y - layout.y) / layout.cell_m), int((x - layout.x) / layout.cell_m)
            grid.cell_of[node] = row * layout.columns + column
            starts[grid.cell_of[node] + 2] += 1
    for cell in range(cells):
        starts[cell + 2] += starts[cell + 1]
    for node in range(len(grid.up)):
        if grid.up[node]:
            spot = grid.spots[starts[grid.cell_of[node] + 1]]
            starts[grid.cell_of[node] + 1] += 1
            spot.node = node
            spot.x, spot.y, spot.vx, spot.vy = state_at(grid.motion, node, now_ns)


@kernel
def _cells_around(middle_m: float, half_m: float, cell_m: float, cells: int) -> tuple[int, int]:
    """Along one axis, the range of cells whose nodes may by now be within `half_m` of a place."""
    low, high = (middle_m - half_m - _DRIFT_M) / cell_m, (middle_m + half_m + _DRIFT_M) / cell_m + 1
    return int(min(max(low, 0.0), cells)), int(min(max(high, 0.0), cells))


@kernel
def nearby(grid: Grid, node: int, radius_m: float, now_ns: int) -> int:
    """Puts the other nodes that exist within `radius_m` in `grid.found`, and returns their number."""
    layout = grid.layout[0]
    if not layout.built_ns <= now_ns < layout.expires_ns:
        _rebuild(grid, now_ns)
    spots, starts, found, found_m2 = grid.spots, grid.cell_starts, grid.found, grid.found_m2
    x, y, _, _ = state_at(grid.motion, node, now_ns)
    elapsed_s, cell_m, count = (now_ns - layout.built_ns) / NS_PER_S, layout.cell_m, 0
    east_m, north_m = x - layout.x, y - layout.y
    bottom, top = _cells_around(north_m, radius_m, cell_m, layout.rows)
    for row in range(bottom, top):
        gap_m = max(abs((row + 0.5) * cell_m - north_m) - cell_m / 2 - _DRIFT_M, 0.0)
        half_chord_m = math.sqrt(max(radius_m**2 - gap_m**2, 0.0))
        left, right = _cells_around(east_m, half_chord_m, cell_m, layout.columns)
        for spot in spots[starts[row * layout.columns + left] : starts[row * layout.columns + right]]:
            square_m2 = (spot.x + spot.vx * elapsed_s - x) ** 2 + (spot.y + spot.vy * elapsed_s - y) ** 2
            if square_m2 <= radius_m**2 and spot.node != node:
                found[count], found_m2[count] = spot.node, square_m2
                count += 1
    return count
