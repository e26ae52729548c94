"""The channel between any two nodes: who is in reach, and with what power."""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Ints, Record, Records
from ..kernels import kernel, records, share
from ..mobility.grid import Grid, make_grid, nearby
from ..mobility.motion import Motion, odometer_at, state_at
from .buildings import Buildings, building_loss_db
from .pathloss import log_distance_db, v2i_db, winner_grid_db, winner_los_db
from .settings import RadioSettings
from .shadowing import shadow

_FARTHEST_M = 1e6


class Coverage(NamedTuple):
    """Two nodes are linked when they are in range and each gets at least `floor_dbm`, before fading."""

    range_m: float
    rsu_range_m: float
    """The range when either end is an RSU."""
    floor_dbm: float = -math.inf
    update_ns: int = 0
    """Links are judged by the positions and shadowing at the latest multiple of this, if it is above 0."""


class Channel(NamedTuple):
    motion: Motion
    grid: Grid
    model: Records
    radios: Records
    vehicles: int
    """The nodes from this number up are RSUs."""
    coverage: Coverage
    buildings: Buildings
    cuts: Ints
    """Pairs of nodes that cannot hear each other wherever they are, one pair a row."""
    rng: np.random.Generator


def _model(settings: RadioSettings) -> Records:
    values = {
        "winner": settings.path_loss != "log_distance",
        "benchmark": settings.path_loss == "winner_b1_benchmark",
        "corner_loss": settings.corner_loss,
        "v2i_formula": settings.v2i_path_loss == "3gpp",
        "shadow_key": 0,
    }
    numbers = ("loss_at_1m_db", "exponent", "carrier_ghz", "height_m", "rsu_height_m", "nakagami_m")
    shadows = ("shadowing_db", "decorrelation_m", "v2i_shadowing_db", "v2i_decorrelation_m")
    values |= {name: float(getattr(settings, name)) for name in numbers + shadows}  # type: ignore[misc]
    model = records(1, **{name: type(value) for name, value in values.items()})
    model[0] = tuple(values.values())
    return model


def _radios(settings: RadioSettings, vehicles: int, nodes: int) -> Records:
    radios = records(nodes, power_dbm=float, gain_dbi=float, noise_figure_db=float, is_rsu=bool)
    radios[:vehicles] = settings.power_dbm, settings.gain_dbi, settings.noise_figure_db, False
    radios[vehicles:] = settings.rsu_power_dbm, settings.rsu_gain_dbi, settings.rsu_noise_figure_db, True
    return radios


def make_channel(
    settings: RadioSettings,
    motion: Motion,
    vehicles: int,
    coverage: Coverage,
    buildings: Buildings,
    rng: np.random.Generator,
) -> Channel:
    """The channel among `motion`'s nodes, of which the first `vehicles` are vehicles and the rest RSUs."""
    model = _model(settings)
    model["shadow_key"] = rng.integers(2**62)
    range_m, rsu_range_m, floor_dbm, update_ns = coverage
    return share(
        Channel(
            motion=motion,
            grid=make_grid(motion, 4 * range_m),
            model=model,
            radios=_radios(settings, vehicles, len(motion.legs)),
            vehicles=vehicles,
            # A whole number in place of a float would have every kernel compiled again.
            coverage=Coverage(float(range_m), float(rsu_range_m), float(floor_dbm), update_ns),
            buildings=share(buildings),
            cuts=np.empty((0, 2), np.int64),
            rng=rng,
        )
    )


def reach_m(settings: RadioSettings, level_dbm: float, with_rsu: bool) -> float:
    """The distance along a street beyond which the mean power is below `level_dbm`."""
    model, (vehicle, rsu) = _model(settings)[0], _radios(settings, 1, 2)
    pairs = [(vehicle, rsu), (rsu, vehicle), (rsu, rsu)] if with_rsu else [(vehicle, vehicle)]
    near_m, far_m = 0.0, _FARTHEST_M
    while far_m - near_m > 1e-6:
        middle_m = (near_m + far_m) / 2
        if any(mean_dbm(model, sender, receiver, middle_m, 0.0) >= level_dbm for sender, receiver in pairs):
            near_m = middle_m
        else:
            far_m = middle_m
    return far_m


@kernel
def mean_dbm(model: Record, sender: Record, receiver: Record, dx_m: float, dy_m: float) -> float:
    """The received power after antenna gains and path loss."""
    if model.v2i_formula and (sender.is_rsu or receiver.is_rsu):
        rise_m = model.rsu_height_m - model.height_m if sender.is_rsu != receiver.is_rsu else 0.0
        loss_db = v2i_db(math.sqrt(dx_m**2 + dy_m**2 + rise_m**2))
    elif not model.winner:
        loss_db = log_distance_db(math.sqrt(dx_m**2 + dy_m**2), model.loss_at_1m_db, model.exponent)
    elif model.corner_loss:
        loss_db = winner_grid_db(dx_m, dy_m, model.carrier_ghz, model.height_m, model.benchmark)
    else:
        loss_db = winner_los_db(
            math.sqrt(dx_m**2 + dy_m**2), model.carrier_ghz, model.height_m, model.benchmark
        )
    return float(sender.power_dbm + sender.gain_dbi + receiver.gain_dbi - loss_db)


@kernel
def is_obstructed(channel: Channel) -> bool:
    """Whether `obstruction_db` can be anything but 0. Loops over receivers ask once."""
    model = channel.model[0]
    shadowed = model.shadowing_db > 0 or model.v2i_shadowing_db > 0
    return bool(shadowed or len(channel.buildings.walls) > 0 or len(channel.cuts) > 0)


@kernel
def obstruction_db(channel: Channel, a: int, b: int, now_ns: int) -> float:
    """The slow loss on top of path loss, the same in both directions. It is infinite across a cut."""
    for index in range(len(channel.cuts)):
        if channel.cuts[index, 0] == min(a, b) and channel.cuts[index, 1] == max(a, b):
            return math.inf
    loss_db = 0.0
    if len(channel.buildings.walls):
        a_x, a_y, _, _ = state_at(channel.motion, a, now_ns)
        b_x, b_y, _, _ = state_at(channel.motion, b, now_ns)
        loss_db = building_loss_db(channel.buildings, a_x, a_y, b_x, b_y)
    model = channel.model[0]
    v2i = channel.radios[a].is_rsu or channel.radios[b].is_rsu
    spread_db = model.v2i_shadowing_db if v2i else model.shadowing_db
    if spread_db == 0:
        return loss_db
    travel_m = odometer_at(channel.motion, a, now_ns) + odometer_at(channel.motion, b, now_ns)
    travel = travel_m / (model.v2i_decorrelation_m if v2i else model.decorrelation_m)
    return float(loss_db + spread_db * shadow(model.shadow_key, a, b, travel))


@kernel
def latest_update_ns(channel: Channel, now_ns: int) -> int:
    return now_ns - now_ns % channel.coverage.update_ns if channel.coverage.update_ns else now_ns


@kernel
def link_between(channel: Channel, a: int, b: int, now_ns: int) -> tuple[bool, float, float]:
    """Whether two nodes are linked, their distance, and the power in dBm from `a` to `b` before fading."""
    now_ns = latest_update_ns(channel, now_ns)
    a_x, a_y, _, _ = state_at(channel.motion, a, now_ns)
    b_x, b_y, _, _ = state_at(channel.motion, b, now_ns)
    sender, receiver, coverage = channel.radios[a], channel.radios[b], channel.coverage
    distance_m = math.sqrt((b_x - a_x) ** 2 + (b_y - a_y) ** 2)
    power_dbm = mean_dbm(channel.model[0], sender, receiver, b_x - a_x, b_y - a_y)
    power_dbm -= obstruction_db(channel, a, b, now_ns)
    weaker_dbm = power_dbm + min(receiver.power_dbm - sender.power_dbm, 0.0)
    in_range = distance_m <= (coverage.rsu_range_m if sender.is_rsu or receiver.is_rsu else coverage.range_m)
    both_up = channel.grid.up[a] and channel.grid.up[b]
    return bool(both_up and in_range and weaker_dbm > coverage.floor_dbm), distance_m, power_dbm


@kernel
def candidates(channel: Channel, node: int, now_ns: int) -> int:
    """Puts every node that may be linked to `node` in `channel.grid.found`, and returns their number."""
    radius_m = max(channel.coverage.range_m, channel.coverage.rsu_range_m)
    return nearby(channel.grid, node, radius_m + 1e-3, latest_update_ns(channel, now_ns))


@kernel
def set_cuts(channel: Channel, cuts: Ints) -> None:
    channel.cuts = cuts  # type: ignore[misc]
