"""Recipes of kind `spectrum`, and the trainer that follows them."""

from collections import defaultdict
from statistics import fmean
from typing import Any, Literal, Self

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import Field, PositiveFloat, PositiveInt, ValidationInfo, field_validator, model_validator

from netsim.learning import LearnedAccess, NetworkShape, Policy
from netsim.spectrum import (
    BAND_FEATURES,
    Choice,
    Episodes,
    LinkReward,
    SharedReward,
    SpectrumSettings,
    View,
    band_features,
    flat_feature_names,
    flat_features,
    play,
)

from ..checkpoint import Parts
from ..ddpg import DdpgSettings
from ..qlearning import QSettings
from ..replay import Transitions
from ..sac import SacSettings
from ..training import EVALUATION_SEED, Recipe, Trainer, training_seed
from ..twotier import TwoTierSettings
from .agents import Agent, DdpgAgent, DqnAgent, SacAgent


class SpectrumRecipe(Recipe):
    """A step of the budget is one episode in each of `parallel_drops` new drops."""

    method: Literal["sac", "dqn", "ddpg"] = "sac"
    """The learner. Its settings are in the table of the same name."""
    observation: Literal["bands", "flat"] = "bands"
    """`bands` applies one network to each band. `flat` is the paper's vector, for one size of scenario."""
    hidden: tuple[PositiveInt, ...] = Field((64, 64), min_length=2)
    """Widths of the hidden layers."""
    shared: bool = True
    """All links use one set of networks and one memory. Otherwise each has its own."""
    reward: Literal["link", "shared"] = "link"
    """Set by the table `link_reward` or `shared_reward`. Under `link`, a link's episode ends on delivery."""
    discount: float = Field(0.95, ge=0, le=1)
    """For each slot."""
    parallel_drops: int = Field(1, ge=1, le=10_000)
    """Drops played side by side."""
    update_every: PositiveInt = 1
    """Slots between updates."""
    payload_range: tuple[PositiveFloat, PositiveFloat] = (1, 1)
    """Each drop's payload is that of its world times a factor drawn between these two."""
    spectrum: SpectrumSettings = SpectrumSettings()
    """The world to train in. The learning curve is measured in `spectrum.drops` other drops of it."""
    variations: tuple[SpectrumSettings, ...] = ()
    """Further worlds, as changes to `spectrum`. Each step takes one of all the worlds at random."""

    sac: SacSettings = SacSettings()
    """For that method."""
    two_tier: TwoTierSettings | None = None
    """Gives SAC a second memory, of transitions with a high error."""
    dqn: QSettings = QSettings()
    """For that method."""
    ddpg: DdpgSettings = DdpgSettings()
    """For that method."""
    link_reward: LinkReward = LinkReward()
    """For that reward."""
    shared_reward: SharedReward = SharedReward()
    """For that reward."""

    @field_validator("variations", mode="before")
    @classmethod
    def _change_the_first_world(cls, changes: Any, info: ValidationInfo) -> Any:
        if "spectrum" not in info.data or not isinstance(changes, list | tuple):
            return changes
        base = info.data["spectrum"].model_dump()
        return [base | change if isinstance(change, dict) else change for change in changes]

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        if self.method == "ddpg" and self.observation != "flat":
            raise ValueError('ddpg needs observation = "flat"')
        if self.two_tier and self.method != "sac":
            raise ValueError("two_tier applies to sac only")
        if any(world.band_count != self.spectrum.band_count for world in self.variations):
            raise ValueError("variations must keep the number of bands: set spectrum.bands")
        any_links = self.shared and self.observation == "bands"
        if not any_links and any(world.links != self.spectrum.links for world in self.variations):
            raise ValueError('variations can change links only with shared = true and observation = "bands"')
        if self.update_every > min(world.slots for world in (self.spectrum, *self.variations)):
            raise ValueError("update_every is longer than an episode")
        return self

    def trainer(self, rng: np.random.Generator, device: torch.device) -> Trainer:
        return _SpectrumTrainer(self, rng, device)


class _SpectrumTrainer(Trainer):
    def __init__(self, recipe: SpectrumRecipe, rng: np.random.Generator, device: torch.device) -> None:
        self._recipe, self._rng = recipe, rng
        links, bands = recipe.spectrum.links, recipe.spectrum.band_count
        by_band = recipe.observation == "bands"
        self._observe = band_features if by_band else flat_features
        self._features = BAND_FEATURES if by_band else flat_feature_names(links, bands)
        self._continuous = recipe.method == "ddpg"
        self._reward = recipe.link_reward if recipe.reward == "link" else recipe.shared_reward
        shape = NetworkShape(
            layout="set" if by_band else "mlp",
            inputs=len(self._features),
            hidden=recipe.hidden,
            outputs=Choice.outputs(1 if by_band else bands, self._continuous),
        )
        self._agents = [self._new_agent(shape, device) for _ in range(1 if recipe.shared else links)]
        # Compiles the kernels before the budget starts to count.
        episodes = Episodes(recipe.spectrum, 1, np.random.default_rng(0))
        self._observe(view := episodes.sense())
        episodes.step(view, Choice(0), self._reward)

    def _new_agent(self, shape: NetworkShape, device: torch.device) -> Agent:
        recipe = self._recipe
        if recipe.method == "sac":
            return SacAgent(shape, recipe.sac, recipe.two_tier, self._rng, device)
        if recipe.method == "dqn":
            return DqnAgent(shape, recipe.dqn, self._rng, device)
        return DdpgAgent(shape, recipe.ddpg, self._rng, device)

    def _new_episodes(self) -> Episodes:
        recipe = self._recipe
        worlds = (recipe.spectrum, *recipe.variations)
        world = worlds[self._rng.integers(len(worlds))]
        episodes = Episodes(world, recipe.parallel_drops, np.random.default_rng(training_seed(self._rng)))
        low, high = sorted(recipe.payload_range)
        episodes.air.remaining_bits[:] *= self._rng.uniform(low, high, (recipe.parallel_drops, 1))
        return episodes

    def step(self, progress: float) -> dict[str, float]:
        recipe, episodes = self._recipe, self._new_episodes()
        figures: defaultdict[str, list[float]] = defaultdict(list)
        earned = 0.0
        view = episodes.sense()
        observation = self._observe(view)
        learner = LearnedAccess(self.policy())
        for slot in range(1, episodes.settings.slots + 1):
            if len(view.link):
                view, observation, reward = self._play_slot(episodes, learner, view, observation, progress)
                earned += reward
            if slot % recipe.update_every == 0:
                for agent in self._agents:
                    for name, value in agent.learn(progress).items():
                        figures[name].append(value)
        return {"return": earned / episodes.air.remaining_bits.size} | {
            name: fmean(values) for name, values in figures.items()
        }

    def _play_slot(
        self,
        episodes: Episodes,
        learner: LearnedAccess,
        view: View,
        observation: NDArray[Any],
        progress: float,
    ) -> tuple[View, NDArray[Any], float]:
        """Explores and remembers. Returns what the links still playing see next, and the summed reward."""
        action = self._agents[0].explore(learner.scores(view, observation), progress)
        reward = episodes.step(
            view, (Choice.continuous if self._continuous else Choice.numbered)(action), self._reward
        )
        all_stay = self._recipe.reward == "shared"
        stays = (episodes.air.remaining_bits[view.drop, view.link] > 0) | all_stay
        following = episodes.sense(finished_too=all_stay)
        next_observation = observation.copy()
        next_observation[stays] = seen = self._observe(following)
        discount = self._recipe.discount * (stays & (not episodes.over))
        for link, agent in enumerate(self._agents):
            rows = slice(None) if self._recipe.shared else view.link == link
            columns = (observation, action, reward, discount, next_observation)
            agent.memory.add(Transitions(*(column[rows] for column in columns)))
        return following, seen, float(reward.sum())

    def evaluate(self) -> dict[str, float]:
        scores = play(self._recipe.spectrum, LearnedAccess(self.policy()), EVALUATION_SEED)
        return {name: float(values.mean()) for name, values in scores._asdict().items()}

    def parts(self) -> Parts:
        return [part for agent in self._agents for part in agent.parts()]

    def policy(self) -> Policy:
        networks = [agent.network() for agent in self._agents]
        return Policy("spectrum", self._features, networks, {"continuous": self._continuous})
