"""Running a trained spectrum policy."""

from pathlib import Path

import numpy as np

from ..arrays import Floats32
from ..errors import InputError
from ..spectrum import (
    BAND_FEATURES,
    Access,
    Choice,
    View,
    band_features,
    flat_feature_names,
    flat_features,
)
from .policy import Policy


class LearnedAccess(Access):
    """Takes a spectrum policy's best action: from one shared network, or from one for each link."""

    def __init__(self, policy: Policy, source: Path = Path("the policy")) -> None:
        super().__init__()
        self.curve = policy.curve
        self._policy = policy
        self._source = source
        self._by_band = policy.networks[0].shape.layout == "set"
        self._continuous = bool(policy.settings.get("continuous"))

    def require_fit(self, links: int, bands: int) -> None:
        networks = self._policy.networks
        outputs = Choice.outputs(1 if self._by_band else bands, self._continuous)
        features = BAND_FEATURES if self._by_band else flat_feature_names(links, bands)
        sizes = {(network.shape.inputs, network.shape.outputs) for network in networks}
        if self._by_band:
            self._policy.require_features(features, self._source)
        if len(networks) not in (1, links) or sizes != {(len(features), outputs)}:
            raise InputError(f"{self._source}: was not trained for {links} links on {bands} bands")

    def choose(self, view: View) -> Choice:
        scores = self.scores(view, band_features(view) if self._by_band else flat_features(view))
        return (
            Choice.continuous(np.tanh(scores)) if self._continuous else Choice.numbered(scores.argmax(axis=1))
        )

    def scores(self, view: View, observation: Floats32) -> Floats32:
        """The networks' outputs for each link of the view."""
        networks = self._policy.networks
        if len(networks) == 1:
            return networks[0](observation)
        present = np.unique(view.link)
        by_link = np.concatenate([networks[link](observation[view.link == link]) for link in present])
        scores = np.empty_like(by_link)
        scores[np.argsort(view.link, kind="stable")] = by_link
        return scores
