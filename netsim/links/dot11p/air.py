"""The physical layer: the signals on the air, and what each receiver senses and decodes of them."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...arrays import Floats, Ints, Record, Records
from ...kernels import kernel, records, share
from ...mobility.grid import nearby
from ...radio.channel import Channel, is_obstructed, obstruction_db, reach_m
from ...radio.curves import fit_curves, mean_powers
from ...radio.fading import fading_gain
from ...radio.pathloss import from_db
from ..core import Core
from ..settings import Dot11pSettings
from .coding import CLEAN_SINR, PREAMBLE_NS, log_survival

DETECTION_NS = 4_000
"""A receiver takes this long to notice a frame, and then locks on to the strongest that began meanwhile."""
NOBODY = -1
_DETECTION_SINR = 10 ** (4 / 10)
_THERMAL_NOISE_MW = 1.3803e-23 * 290 * 10e6 * 1e3


class Air(NamedTuple):
    channel: Channel
    reach_m: float
    curves: Records
    cut_off_mw: float
    detection_mw: float
    carrier_sense_mw: float
    receivers: Records
    """What every frame needs of each hearer, kept small to stay in the processor's cache."""
    receptions: Records
    """What only the few that follow a frame need."""
    signals: Records
    """For each node that is sending: when it began, its row in `hearers` and `powers_mw`, and its length."""
    hearers: NDArray[np.uint32]
    powers_mw: Floats
    rows_used: Ints
    changed: Ints
    """The nodes whose carrier sense has just changed."""
    garbled: Ints
    """The nodes that have just failed to decode a frame."""


def make_air(settings: Dot11pSettings, channel: Channel) -> Air:
    nodes = len(channel.radios)
    receivers = records(
        nodes,
        total_mw=float,
        following=np.int32,  # the sender whose frame it is detecting or decoding
        locked=bool,
        sending=bool,
        busy=bool,
    )
    receivers["following"] = NOBODY
    receptions = records(
        nodes,
        noise_mw=float,
        signal_mw=float,
        sinr=float,
        stretch_ns=int,  # when the current stretch of payload at that SINR began
        log_survival=float,
        worst_sinr=float,
    )
    receptions["noise_mw"] = _THERMAL_NOISE_MW * 10 ** (channel.radios["noise_figure_db"] / 10)
    kinds = {False, bool(channel.radios["is_rsu"].any())}
    farthest_m = max(reach_m(settings, settings.cut_off_dbm, with_rsu) for with_rsu in kinds)
    return share(
        Air(
            channel=channel,
            reach_m=farthest_m,
            curves=fit_curves(channel, farthest_m),
            cut_off_mw=10 ** (settings.cut_off_dbm / 10),
            detection_mw=10 ** (settings.detection_dbm / 10),
            carrier_sense_mw=10 ** (settings.carrier_sense_dbm / 10),
            receivers=receivers,
            receptions=receptions,
            signals=records(nodes, start_ns=int, row=int, hearers=int),
            hearers=np.zeros((1, nodes), np.uint32),
            powers_mw=np.zeros((1, nodes)),
            rows_used=np.zeros(nodes + 1, np.int64),
            changed=np.zeros(nodes, np.int64),
            garbled=np.zeros(nodes, np.int64),
        )
    )


@kernel
def _free_row(air: Air) -> int:
    row = 0
    while air.rows_used[row]:
        row += 1
    rows, nodes = air.hearers.shape
    if row == rows:
        hearers, powers_mw = np.empty((2 * rows, nodes), np.uint32), np.empty((2 * rows, nodes))
        for old in range(rows):
            for index in range(nodes):
                hearers[old, index], powers_mw[old, index] = (
                    air.hearers[old, index],
                    air.powers_mw[old, index],
                )
        air.hearers, air.powers_mw = hearers, powers_mw  # type: ignore[misc]
    air.rows_used[row] = 1
    return row


@kernel
def _spread(air: Air, sender: int, now_ns: int) -> None:
    """Works out who hears a new frame, and with what power."""
    channel, signal = air.channel, air.signals[sender]
    signal.start_ns, signal.row = now_ns, _free_row(air)
    hearers, powers_mw = air.hearers[signal.row], air.powers_mw[signal.row]
    found, nakagami_m = channel.grid.found, channel.model[0].nakagami_m
    count = nearby(channel.grid, sender, air.reach_m, now_ns)
    mean_powers(channel, air.curves, sender, count, now_ns, powers_mw)
    if is_obstructed(channel):
        for index in range(count):
            powers_mw[index] *= from_db(-obstruction_db(channel, sender, found[index], now_ns))
    if nakagami_m:
        for index in range(count):
            powers_mw[index] *= fading_gain(channel.rng, nakagami_m)
    kept, cut_off_mw = 0, air.cut_off_mw
    for index in range(count):
        if powers_mw[index] >= cut_off_mw:
            hearers[kept], powers_mw[kept] = found[index], powers_mw[index]
            kept += 1
    signal.hearers = kept


@kernel
def _sinr(reception: Record, total_mw: float) -> float:
    return float(reception.signal_mw / (reception.noise_mw + total_mw - reception.signal_mw))


@kernel
def _next_stretch(reception: Record, total_mw: float, now_ns: int) -> None:
    """Accounts for the payload decoded since the interference last changed, and takes up the new total."""
    if now_ns > reception.stretch_ns:
        reception.worst_sinr = min(reception.worst_sinr, reception.sinr)
        if reception.sinr < CLEAN_SINR and reception.log_survival > -math.inf:
            reception.log_survival += log_survival(reception.sinr, now_ns - reception.stretch_ns)
        reception.stretch_ns = now_ns
    reception.sinr = _sinr(reception, total_mw)


@kernel
def begin_frame(air: Air, sender: int, now_ns: int) -> None:
    """Puts a frame on the air. Its sender gives up any frame that it was receiving."""
    _spread(air, sender, now_ns)
    receivers, receptions, signal = air.receivers, air.receptions, air.signals[sender]
    hearers, powers_mw, detection_mw = air.hearers[signal.row], air.powers_mw[signal.row], air.detection_mw
    own = receivers[sender]
    own.sending, own.busy, own.locked, own.following = True, True, False, NOBODY
    for index in range(signal.hearers):
        receiver, reception = receivers[hearers[index]], receptions[hearers[index]]
        power_mw = powers_mw[index]
        receiver.total_mw += power_mw
        if receiver.locked:
            _next_stretch(reception, receiver.total_mw, now_ns)
        elif power_mw >= detection_mw and not receiver.sending:  # noqa: SIM102
            if receiver.following == NOBODY or power_mw > reception.signal_mw:
                receiver.following, reception.signal_mw = sender, power_mw


@kernel
def detect_frame(air: Air, sender: int) -> int:
    """Lets receivers lock on to a frame or sense it. Returns how many became busy, in `air.changed`."""
    receivers, signal, changed = air.receivers, air.signals[sender], air.changed
    hearers, count, carrier_sense_mw = air.hearers[signal.row], 0, air.carrier_sense_mw
    for index in range(signal.hearers):
        receiver = receivers[hearers[index]]
        if receiver.following == sender:
            reception = air.receptions[hearers[index]]
            reception.sinr = _sinr(reception, receiver.total_mw)
            if reception.sinr >= _DETECTION_SINR:
                receiver.locked, reception.stretch_ns = True, signal.start_ns + PREAMBLE_NS
                reception.log_survival, reception.worst_sinr = 0.0, np.inf
            else:
                receiver.following = NOBODY
        if not receiver.busy and (receiver.locked or receiver.total_mw >= carrier_sense_mw):
            receiver.busy = True
            changed[count] = hearers[index]
            count += 1
    return count


@kernel
def _survives(reception: Record, rng: np.random.Generator) -> bool:
    return bool(reception.log_survival == 0 or rng.random() < math.exp(reception.log_survival))


@kernel
def end_frame(air: Air, core: Core, sender: int, now_ns: int) -> tuple[int, int, int]:
    """Takes a frame off the air. Returns the lengths of `core.listeners`, `air.garbled` and `air.changed`."""
    receivers, receptions, signal = air.receivers, air.receptions, air.signals[sender]
    hearers, powers_mw = air.hearers[signal.row], air.powers_mw[signal.row]
    up, carrier_sense_mw = air.channel.grid.up, air.carrier_sense_mw
    decoded = failed = idle = 0
    # The sender joins its own row, with no power, to have its carrier sense updated like the rest.
    receivers[sender].sending, hearers[signal.hearers], powers_mw[signal.hearers] = False, sender, 0.0
    for index in range(signal.hearers + 1):
        node = hearers[index]
        receiver, reception = receivers[node], receptions[node]
        receiver.total_mw -= powers_mw[index]
        if receiver.locked:
            _next_stretch(reception, receiver.total_mw, now_ns)
            if receiver.following != sender:
                continue
            receiver.locked, receiver.following = False, NOBODY
            if up[node] and up[sender] and _survives(reception, core.rng):
                core.listeners[decoded], core.listener_mw[decoded] = node, reception.signal_mw
                core.listener_sinr[decoded] = reception.worst_sinr
                decoded += 1
            else:
                air.garbled[failed] = node
                failed += 1
        if receiver.busy and not receiver.sending and receiver.total_mw < carrier_sense_mw:
            receiver.busy = False
            air.changed[idle] = node
            idle += 1
    air.rows_used[signal.row] = 0
    return decoded, failed, idle
