"""Airtime and bit errors at 6 Mbit/s in 10 MHz (QPSK, rate 1/2)."""

import math

import numpy as np

from ...kernels import kernel
from ...radio.pathloss import to_db

RATE_BPS = 6e6
PREAMBLE_NS = 40_000
"""The training symbols and the SIGNAL field."""

# Frame error rates of the link simulations behind ns-3's TableBasedErrorRateModel, in steps of 0.5 dB.
_LOWEST_DB, _STEP_DB = -0.5, 0.5
_SHORT_BYTES, _LONG_BYTES, _LONG_FROM_BYTES = 32, 1458, 400
_SHORT = np.array(
    [1, 0.9921, 0.9671, 0.8349, 0.5874, 0.3169, 0.1182, 0.0364, 0.0085, 0.0016, 2.6e-4, 3e-5, 0, 0]
)
_LONG = np.array([1, 1, 1, 1, 1, 1, 0.997, 0.7944, 0.3008, 0.0728, 0.012, 0.0015, 2.3e-4, 0])
CLEAN_SINR = 10 ** ((_LOWEST_DB + _STEP_DB * (len(_LONG) - 1)) / 10)
"""From this ratio up, there are no errors."""


@kernel
def airtime_ns(frame_bytes: int) -> int:
    """The payload has 22 service and tail bits. As in ns-3.37 it is rounded up to 4 us, half a symbol."""
    return PREAMBLE_NS + 4_000 * ((22 + 8 * frame_bytes + 23) // 24)


@kernel
def log_survival(sinr: float, stretch_ns: int) -> float:
    """The logarithm of the chance that a stretch of payload at a constant SINR has no error."""
    if sinr >= CLEAN_SINR:
        return 0.0
    size = max(int(stretch_ns * RATE_BPS / 8e9), 1)
    position = max(to_db(sinr) - _LOWEST_DB, 0.0) / _STEP_DB
    step = min(int(position), len(_LONG) - 2)
    if size < _LONG_FROM_BYTES:
        below, above, table_bytes = _SHORT[step], _SHORT[step + 1], _SHORT_BYTES
    else:
        below, above, table_bytes = _LONG[step], _LONG[step + 1], _LONG_BYTES
    return size / table_bytes * math.log(1 - below - (position - step) * (above - below))
