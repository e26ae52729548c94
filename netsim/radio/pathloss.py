"""Mean path loss in dB. Distances are in metres, and carriers in GHz."""

import math

from ..kernels import kernel

LIGHT_M_PER_S = 3e8
SAME_STREET_M = 7.0
"""Two vehicles see each other when they are offset by less than this along one axis."""
SELF_LOSS_DB = 50.0
"""From a node's transmitter to its own receiver, on one band."""


@kernel
def to_db(ratio: float) -> float:
    return 10 / math.log(10) * math.log(ratio)


@kernel
def from_db(level_db: float) -> float:
    return math.exp(math.log(10) / 10 * level_db)


@kernel
def log_distance_db(distance_m: float, loss_at_1m_db: float, exponent: float) -> float:
    return loss_at_1m_db + exponent * to_db(max(distance_m, 1.0))


@kernel
def v2i_db(distance_m: float) -> float:
    """3GPP TR 36.885, vehicle to mast. The distance is in three dimensions."""
    return 128.1 + 3.76 * to_db(max(distance_m, 1.0) / 1000)


@kernel
def breakpoint_m(carrier_ghz: float, height_m: float) -> float:
    """Where WINNER+ B1 turns steeper. An antenna's effective height is 1 m less than its real one."""
    return 4 * (height_m - 1) ** 2 * carrier_ghz * 1e9 / LIGHT_M_PER_S


@kernel
def winner_los_db(distance_m: float, carrier_ghz: float, height_m: float, benchmark: bool) -> float:
    """WINNER+ B1 with a line of sight, between antennas of one height.

    The `benchmark` variant is that of Liang, Ye and Li (2019). Beyond the breakpoint it takes the
    antenna's real height for its effective one, which makes the loss fall by 16.5 dB there.
    """
    if distance_m < breakpoint_m(carrier_ghz, height_m):
        return 2.27 * to_db(max(distance_m, 3.0)) + 41 + 2 * to_db(carrier_ghz / 5)
    height_gain_db = 3.46 * to_db(height_m if benchmark else height_m - 1)
    return 4 * to_db(distance_m) + 9.45 - height_gain_db + 0.27 * to_db(carrier_ghz / 5)


@kernel
def _around_corner_db(
    first_m: float, second_m: float, carrier_ghz: float, height_m: float, benchmark: bool
) -> float:
    exponent = max(2.8 - 0.0024 * (second_m if benchmark else first_m), 1.84)
    corner_db = 20 - 12.5 * exponent + exponent * to_db(second_m) + 0.3 * to_db(carrier_ghz / 5)
    return winner_los_db(first_m, carrier_ghz, height_m, benchmark) + corner_db


@kernel
def around_corner(dx_m: float, dy_m: float) -> bool:
    """Whether two points of a grid of streets along the axes lie on different streets."""
    return min(abs(dx_m), abs(dy_m)) >= SAME_STREET_M


@kernel
def winner_grid_db(dx_m: float, dy_m: float, carrier_ghz: float, height_m: float, benchmark: bool) -> float:
    """WINNER+ B1 on a street grid: a line of sight along a street, and else the better way round a corner.

    The `benchmark` variant also adds a millimetre to the distance, takes the corner's exponent from
    the second leg, and lets a corner lose less than a straight line.
    """
    dx_m, dy_m = abs(dx_m), abs(dy_m)
    straight_m = math.sqrt(dx_m**2 + dy_m**2) + (0.001 if benchmark else 0.0)
    straight_db = winner_los_db(straight_m, carrier_ghz, height_m, benchmark)
    if not around_corner(dx_m, dy_m):
        return straight_db
    corner_db = min(
        _around_corner_db(dx_m, dy_m, carrier_ghz, height_m, benchmark),
        _around_corner_db(dy_m, dx_m, carrier_ghz, height_m, benchmark),
    )
    return corner_db if benchmark else max(corner_db, straight_db)
