"""The mean power at many receivers, without a logarithm and an exponential for each.

Where `mean_dbm` is smooth and depends on distance alone, it is sampled once and read back from cubics in
the squared distance. Each doubling of that has 64 of them, so a float's leading bits say which to use.
"""

import math

import numpy as np

from ..arrays import Floats, Record, Records
from ..kernels import kernel, records
from ..mobility.motion import state_at
from .channel import Channel, mean_dbm
from .pathloss import breakpoint_m, from_db

_PIECE_BITS = 6
_OTHER_BITS = np.finfo(float).nmant - _PIECE_BITS
_ONE = int(np.float64(1).view(np.int64))
_CUBIC = records(0, cube=float, square=float, linear=float, constant=float).dtype
_SAMPLES = (1 - np.cos(np.pi * (np.arange(4) + 0.5) / 4)) / 2
"""Where a piece is sampled, in shares of its width: Chebyshev's points."""


def fit_curves(channel: Channel, reach_m: float) -> Records:
    """The cubics from 1 m to `reach_m`: by whether the sender is an RSU, the receiver is, and piece."""
    pieces = (int(2 * math.log2(max(reach_m, 1))) + 2) << _PIECE_BITS
    edges_m2 = (_ONE + (np.arange(pieces + 1) << _OTHER_BITS)).view(np.float64)
    squares_m2 = edges_m2[:-1, None] + np.diff(edges_m2)[:, None] * _SAMPLES
    powers_mw = np.empty((pieces, len(_SAMPLES), 4))
    _sample(channel.model[0], channel.radios[[0, -1]], squares_m2.ravel(), powers_mw.reshape(-1, 2, 2))
    fitted = np.linalg.solve(np.vander(squares_m2.ravel(), 4).reshape(pieces, 4, 4), powers_mw)
    return fitted.transpose(2, 0, 1).copy().view(_CUBIC).reshape(2, 2, pieces)


@kernel
def _sample(model: Record, radios: Records, squares_m2: Floats, powers_mw: Floats) -> None:
    for index in range(len(squares_m2)):
        for sender in range(2):
            for receiver in range(2):
                power_dbm = mean_dbm(
                    model, radios[sender], radios[receiver], math.sqrt(squares_m2[index]), 0.0
                )
                powers_mw[index, sender, receiver] = from_db(power_dbm)


@kernel
def mean_powers(channel: Channel, curves: Records, sender: int, count: int, now_ns: int, mw: Floats) -> None:
    """Puts in `mw` what the `count` nodes that `nearby` has just found get from a sender."""
    model, radios, found = channel.model[0], channel.radios, channel.grid.found
    if model.corner_loss:
        x, y, _, _ = state_at(channel.motion, sender, now_ns)
        for index in range(count):
            node_x, node_y, _, _ = state_at(channel.motion, found[index], now_ns)
            mw[index] = mean_dbm(model, radios[sender], radios[found[index]], node_x - x, node_y - y)
        for index in range(count):  # Short loops let the processor overlap the logarithms.
            mw[index] = from_db(mw[index])
        return
    # Beyond this, no piece holds a step or a kink of the formula.
    smooth_m = 1.01 * max(breakpoint_m(model.carrier_ghz, model.height_m), 3.0) if model.winner else 1.0
    found_m2, first_rsu, own = channel.grid.found_m2, channel.vehicles, curves[int(radios[sender].is_rsu)]
    for index in range(count):
        node, m2 = found[index], found_m2[index]
        if m2 >= smooth_m**2:
            piece = (np.float64(m2).view(np.int64) - _ONE) >> _OTHER_BITS
            cubic = own[int(node >= first_rsu), np.uint64(piece)]
            mw[index] = cubic.constant + cubic.linear * m2 + (cubic.square + cubic.cube * m2) * m2**2
        else:
            mw[index] = from_db(mean_dbm(model, radios[sender], radios[node], math.sqrt(m2), 0.0))
