"""Observations for learned policies, the same in training and in use."""

import math
from typing import Any

import numpy as np

from ..arrays import Floats, Floats32, Ints
from ..kernels import kernel
from ..radio.fading import RAYLEIGH_GAINS
from .access import POWER_LEVELS
from .air import Air, View, fading_draw, fading_of

BAND_FEATURES = (
    "rate_at_23_dbm",
    "rate_at_15_dbm",
    "rate_at_5_dbm",
    "rate_without_links",
    "rate_behind_best",
    "uplink_loss_at_23_dbm",
    "uplink_loss_at_15_dbm",
    "uplink_loss_at_5_dbm",
    "link_interference",
    "uplink_interference",
    "mean_sinr",
    "receiving",
    "own_uplink",
    "last_used",
    "side",
    "leads",
    "clear_rate",
    "load",
    "log_load",
    "slots_needed",
    "slots_left",
)

_TYPICAL_SNR_DB, _SPREAD_DB = 20.0, 35.0
_FADING_LEVELS = (10 * np.log10(RAYLEIGH_GAINS) / _SPREAD_DB).astype(np.float32)
_TYPICAL_REMAINING = 34.0
_TYPICAL_SLOTS = 100.0


def band_features(view: View) -> Floats32:
    """`BAND_FEATURES` by link and band. They mean the same for any number of links and bands.

    Rates are multiples of the link's clear rate. Its load is the share of its time that it needs at that
    rate. `side` runs across the bands, in opposite directions for two vehicles that send to each other.
    """
    band = np.arange(view.air.bands)
    levels: Any = POWER_LEVELS[:3, None, None]  # All at once, as a call costs more than a few links do.
    clear, leads = view.clear_rate[:, None], view.leads[:, None]
    slots_left = np.maximum(view.slots_left[:, None], 1)
    left, load = np.minimum(slots_left, _TYPICAL_SLOTS), view.remaining[:, None] / clear / slots_left
    rates = view.rates(levels, view.interference) / clear
    columns = (
        *np.minimum(rates, 4),
        np.minimum(view.rates(1, view.uplink_interference) / clear, 4),
        np.minimum(rates[0].max(axis=1, keepdims=True) - rates[0], 4),
        *np.sqrt(view.uplink_losses(levels)) / 2,
        np.log10(view.interference / view.uplink_interference) / 3,
        np.log10(view.uplink_interference) / 4,
        np.log10(view.mean_sinr + 1e-6) / 4,
        np.log1p(view.receiving) / 3,
        band == view.own_uplink[:, None],
        (band == view.band[:, None]) * view.power[:, None] ** 0.2,
        np.where(leads, 1, -1) * (2 * band + 1 - len(band)) / len(band),
        leads,
        np.log(clear) / 2,
        np.minimum(load, 3),
        np.log(np.minimum(np.maximum(load, 0.003), 30)) / 2,
        np.log1p(np.minimum(load * left, 1000)) / 3,
        left / _TYPICAL_SLOTS,
    )
    features = np.empty((*view.snr.shape, len(columns)), np.float32)
    for index, column in enumerate(columns):
        features[..., index] = column
    return features


def flat_feature_names(links: int, bands: int) -> tuple[str, ...]:
    """The columns of `flat_features`."""
    vehicles = range(max(links, bands))
    each_band = ("fading_to_station", "interference", *(f"fading_from_{vehicle}" for vehicle in vehicles))
    return (
        *(f"{name}_on_{band}" for name in each_band for band in range(bands)),
        "snr_to_station",
        *(f"snr_from_{vehicle}" for vehicle in vehicles),
        "slots_left",
        "remaining",
        *(f"is_link_{link}" for link in range(links)),
    )


def flat_features(view: View) -> Floats32:
    """The observation of Liang, Ye and Li (2019), a row a link, and then the link's number, one-hot.

    It has the channels from every vehicle to the link's receiver, so its size depends on the scenario.
    """
    air = view.air
    vehicles = air.mean_snr.shape[1] - 1
    features = np.empty((len(view.link), (vehicles + 2) * air.bands + vehicles + 3 + air.links), np.float32)
    slow, interference = _levels(air.mean_snr), _levels(view.interference)
    _fill_flat(air, view.drop, view.link, slow, interference, view.slots_left, view.remaining, features)
    return features


def _levels(snr: Floats) -> Floats32:
    """Decibels, centred and scaled."""
    levels = snr.astype(np.float32)
    levels += 1e-12
    np.log(levels, out=levels)
    levels *= 10 / math.log(10) / _SPREAD_DB
    levels -= _TYPICAL_SNR_DB / _SPREAD_DB
    return levels


@kernel
def _fill_flat(
    air: Air,
    drops: Ints,
    links: Ints,
    slow_levels: Floats32,
    interference_levels: Floats32,
    slots_left: Floats,
    remaining: Floats,
    features: Floats32,
) -> None:
    senders, receivers = air.sender, air.receiver
    station, bands, each = slow_levels.shape[1] - 1, air.bands, air.links
    slow = (station + 2) * bands
    rest = slow + station + 1
    for row in range(len(links)):
        drop, link = drops[row], links[row]
        fading, sender, receiver = fading_of(air, drop), senders[drop, link], receivers[drop, link]
        for band in range(bands):
            features[row, band] = _FADING_LEVELS[fading_draw(fading, sender, station, band)]
            features[row, bands + band] = interference_levels[row, band]
        features[row, slow] = slow_levels[drop, sender, station]
        for vehicle in range(station):
            for band in range(bands):
                column = np.uint64((2 + vehicle) * bands + band)  # Unsigned, to skip the test for negatives.
                features[row, column] = _FADING_LEVELS[fading_draw(fading, vehicle, receiver, band)]
            features[row, slow + 1 + vehicle] = slow_levels[drop, vehicle, receiver]
        features[row, rest] = slots_left[row] / _TYPICAL_SLOTS
        features[row, rest + 1] = remaining[row] / _TYPICAL_REMAINING
        for other in range(each):
            features[row, rest + 2 + other] = other == link
