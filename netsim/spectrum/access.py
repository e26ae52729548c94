"""The API of spectrum-access plug-ins."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, Ints
from ..errors import ContractError
from ..settings import Settings
from .air import View

POWER_LEVELS: Floats = np.array([1, 10**-0.8, 10**-1.8, 0])
"""The usual choices as shares of full power: 23, 15 and 5 dBm out of 23, and silence."""


class Choice(NamedTuple):
    """What each link of a view does in this slot. One number stands for all of them."""

    band: ArrayLike
    power: ArrayLike = 1.0
    """The share of full power, from 0 to 1."""

    @classmethod
    def numbered(cls, action: Ints) -> "Choice":
        """From actions that count through `POWER_LEVELS` on the first band, then on the second, and so on."""
        band = action // len(POWER_LEVELS)
        return cls(band, POWER_LEVELS[action - band * len(POWER_LEVELS)])

    @staticmethod
    def outputs(bands: int, continuous: bool) -> int:
        """How many numbers a network gives for `continuous`, or how many actions `numbered` has."""
        return bands + 1 if continuous else len(POWER_LEVELS) * bands

    @classmethod
    def continuous(cls, action: Floats) -> "Choice":
        """From rows of a score for each band and then a power, where 1 is full and -1 is 40 dB less."""
        return cls(action[:, :-1].argmax(axis=1), 100.0 ** (action[:, -1].clip(-1, 1) - 1))


class Access(ABC):
    """Chooses a band and a power for every link that has something to send, once a slot.

    One instance serves many links and drops. A policy that vehicles could really run decides each row of
    the view from that row alone.
    """

    class Options(Settings):
        """The plug-in's table in a scenario. Subclasses that have options replace it."""

    options: Any
    curve: Sequence[Mapping[str, float]] = ()
    """The learning curve of a trained policy, for the report."""

    def __init__(self, options: Any = None, rng: np.random.Generator | None = None) -> None:
        self.options = self.Options() if options is None else options
        self.rng = np.random.default_rng(0) if rng is None else rng
        """The only source of randomness that keeps a run repeatable."""

    def require_fit(self, links: int, bands: int) -> None:  # noqa: B027
        """Raises `InputError`, before a run, if the policy cannot decide for so many links and bands."""

    @abstractmethod
    def choose(self, view: View) -> Choice:
        """The choice of each link in `view`."""


def apply(view: View, choice: Choice) -> None:
    """Puts the choices on the air, once they are known to be possible."""
    air = view.air
    band, power = map(np.asarray, choice)
    for name, values in (("band", band), ("power", power)):
        if values.shape not in ((), view.link.shape):
            raise ContractError(
                f"a choice needs one {name} for each of {len(view.link)} links, not {values.shape}"
            )
    if band.dtype.kind not in "iu" or band.min(initial=0) < 0 or band.max(initial=0) >= air.bands:
        raise ContractError(f"a chosen band must be an integer from 0 to {air.bands - 1}")
    if not 0 <= power.min(initial=0) <= power.max(initial=0) <= 1:
        raise ContractError("a chosen power must be a share of full power, from 0 to 1")
    places = view.drop * air.band.shape[1] + view.link
    air.band.ravel()[places] = band
    air.power.ravel()[places] = power * (view.remaining > 0)
