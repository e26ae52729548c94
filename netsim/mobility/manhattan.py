"""The urban grid of 3GPP TR 36.885, annex A.1.2."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from .limits import check_waypoints
from .tracks import Mobility, from_waypoints

HEADINGS = np.array([(0, 1), (1, 0), (0, -1), (-1, 0)])
"""North, east, south and west, so that adding one is a right turn."""
_RIGHT_OF = np.roll(HEADINGS, -1, axis=0)
_TURNS = np.array([0, 0, 1, -1])
"""Equally likely at a junction: straight on twice, right and left."""
_SIDEWALK_M = 3.0


class Lanes(NamedTuple):
    """Straight lanes that cross the whole grid, one a row, northbound first and then as in `HEADINGS`."""

    start_m: Floats
    length_m: Floats
    heading: Ints
    """An index into `HEADINGS`."""
    offset_m: Floats
    """How far the lane lies to the right of its road's centre line."""


class Drop(NamedTuple):
    """Vehicles at an instant. Positions have x and y on a last axis."""

    position_m: Floats
    speed_mps: Floats
    lane: Ints


@dataclass(frozen=True)
class Manhattan:
    """Blocks measured between road centres, with right-hand traffic and the origin in the south-west.

    Only the inner half of the border road exists. Vehicles turn right at its junctions, which keeps them
    spread evenly over the lanes for ever, as the standard's wrap-around does.
    """

    blocks: tuple[int, int] = (3, 3)
    block_m: tuple[float, float] = (250.0, 433.0)
    lanes: int = 2
    lane_width_m: float = 3.5
    speed_kmh: tuple[float, float] = (36.0, 54.0)

    def __post_init__(self) -> None:
        if 2 * self.lanes * self.lane_width_m >= min(self.block_m):
            raise ValueError("the roads are wider than the blocks: check block_m, lanes and lane_width_m")

    @property
    def size_m(self) -> Floats:
        """The width and height of the map."""
        return np.array(self.blocks, np.float64) * self.block_m

    @property
    def junctions(self) -> Floats:
        """Every junction, row by row from the south-west."""
        return self._corners(self.blocks[0] + 1, self.blocks[1] + 1)

    @property
    def roads(self) -> Floats:
        """The centre line of each road: x1, y1, x2, y2."""
        width, height = self.size_m
        upright = [(x, 0, x, height) for x in np.linspace(0, width, self.blocks[0] + 1)]
        level = [(0, y, width, y) for y in np.linspace(0, height, self.blocks[1] + 1)]
        return np.array(upright + level)

    @property
    def buildings(self) -> list[Floats]:
        """The outline of each block, inside its lanes and the standard's 3 m sidewalk."""
        inset = self.lanes * self.lane_width_m + _SIDEWALK_M
        size = np.maximum(np.array(self.block_m) - 2 * inset, 0)
        outline = inset + size * np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
        return [corner + outline for corner in self._corners(*self.blocks)]

    def _corners(self, columns: int, rows: int) -> Floats:
        return np.indices((rows, columns), np.float64)[::-1].reshape(2, -1).T * self.block_m

    @cached_property
    def lane_geometry(self) -> Lanes:
        """Every lane. Those of one heading are in ascending order of x or y."""
        rows = []
        offsets = (np.arange(self.lanes) + 0.5) * self.lane_width_m
        for heading, (ahead, right) in enumerate(zip(HEADINGS, _RIGHT_OF, strict=True)):
            along, across = (1, 0) if ahead[1] else (0, 1)
            for block in range(self.blocks[across]):
                for offset in offsets[:: right[across]]:
                    start = np.empty(2)
                    start[across] = (block + (right[across] < 0)) * self.block_m[across]
                    start[along] = (ahead[along] < 0) * self.size_m[along]
                    rows.append(
                        (start + offset * (ahead + right), self.size_m[along] - 2 * offset, heading, offset)
                    )
        return Lanes(*map(np.array, zip(*rows, strict=True)))

    def drop(self, shape: int | tuple[int, ...], rng: np.random.Generator) -> Drop:
        """Places vehicles uniformly along the lanes. A shape of (drops, vehicles) makes many drops."""
        lanes = self.lane_geometry
        lane = rng.choice(len(lanes.length_m), shape, p=lanes.length_m / lanes.length_m.sum())
        ahead = HEADINGS[lanes.heading[lane]]
        travelled_m = rng.random(shape) * lanes.length_m[lane]
        speed_mps = rng.uniform(*self.speed_kmh, shape) / 3.6
        return Drop(lanes.start_m[lane] + travelled_m[..., None] * ahead, speed_mps, lane)

    def generate(self, vehicles: int, duration_s: float, rng: np.random.Generator) -> Mobility:
        """Drops vehicles and drives them, each at its own constant speed, one junction a step."""
        shortest_leg_m = min(self.block_m) - 2 * self.lanes * self.lane_width_m
        check_waypoints(vehicles, duration_s * self.speed_kmh[1] / 3.6 / shortest_leg_m)
        position, speed_mps, lane = self.drop(vehicles, rng)
        heading, offset = self.lane_geometry.heading[lane], self.lane_geometry.offset_m[lane, None]

        # A vehicle that is dropped inside a junction carries straight on to the next.
        ahead = HEADINGS[heading]
        place = (position + offset * (ahead - _RIGHT_OF[heading])) / self.block_m
        junction = np.where(ahead == 0, np.rint(place), ahead * np.ceil(ahead * place)).clip(0, self.blocks)

        times, points = [np.zeros(vehicles)], [position]
        while speed_mps.all() and times[-1].min() < duration_s:
            on_border = ((junction == 0) | (junction == self.blocks)).any(axis=1)
            turn = np.where(on_border, 1, rng.choice(_TURNS, vehicles))
            onward = (heading + turn) % 4
            corner = _RIGHT_OF[heading] + (turn != 0)[:, None] * _RIGHT_OF[onward]
            points.append(junction * self.block_m + offset * corner)
            times.append(times[-1] + np.abs(points[-1] - points[-2]).sum(axis=1) / speed_mps)
            heading = onward
            junction += HEADINGS[heading]
        tracks = from_waypoints(np.array(times).T, *np.array(points).T)
        return replace(tracks, roads=self.roads, junctions=self.junctions)
