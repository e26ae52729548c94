"""Deep Q-learning, with the double target and the dueling head as options."""

from copy import deepcopy
from typing import Literal

import torch
from pydantic import Field, PositiveFloat, PositiveInt
from torch import Tensor
from torch.nn import functional

from netsim import Settings
from netsim.learning import NetworkShape

from .checkpoint import Parts
from .descent import Stepper
from .networks import TorchNetwork
from .replay import Experience, as_tensors


class QSettings(Settings):
    """How a Q-network learns."""

    double: bool = True
    """The online network picks the next action and the target network values it."""
    dueling: bool = True
    """The network has a state value and advantages in place of plain action values."""
    gap: float = Field(0, ge=0, lt=1)
    """Advantage learning (Bellemare et al., 2016): an action's target loses this share of its gap to the
    best action. That widens the gaps, so that errors in the values change fewer choices."""
    loss: Literal["huber", "squared"] = "huber"
    """The penalty on the temporal-difference error."""
    optimiser: Literal["adam", "rmsprop"] = "adam"
    """RMSProp has DQN's momentum of 0.95 and epsilon of 0.01."""
    learning_rate: PositiveFloat = 0.001
    """The optimiser's step size at the start."""
    decay_from: float = Field(0.5, ge=0, le=1)
    """The share of the budget after which the learning rate falls linearly to zero."""
    batch: PositiveInt = 128
    """Transitions in one update."""
    replay: PositiveInt = 50_000
    """Transitions remembered."""
    target_every: PositiveInt = 200
    """Updates between copies to the target network."""
    final_epsilon: float = Field(0.05, ge=0, le=1)
    """The chance of a random action once exploration has wound down from 1."""
    explore_until: float = Field(0.3, gt=0, le=1)
    """The share of the budget over which it winds down."""

    def epsilon(self, progress: float) -> float:
        """The chance of a random action when `progress` of the budget is spent."""
        return max(self.final_epsilon, 1 - (1 - self.final_epsilon) * progress / self.explore_until)

    def rate(self, progress: float) -> float:
        """The learning rate when `progress` of the budget is spent."""
        if progress <= self.decay_from:
            return self.learning_rate
        return self.learning_rate * (1 - progress) / (1 - self.decay_from)


class QLearner:
    """One Q-network, its target and its optimiser. Act with `online.to_numpy()`."""

    def __init__(self, shape: NetworkShape, settings: QSettings, device: torch.device) -> None:
        self._settings = settings
        self._device = device
        self._updates = 0
        self.online = TorchNetwork(shape.model_copy(update={"dueling": settings.dueling})).to(device)
        self._target = deepcopy(self.online).requires_grad_(False)
        self._loss = functional.huber_loss if settings.loss == "huber" else functional.mse_loss
        self._stepper = Stepper(self.online, settings.optimiser, momentum=0.95, eps=0.01)

    def update(self, experience: Experience, progress: float) -> float:
        """Moves Q(s, a) towards r + discount * Q_target(s', a') by one step, and returns the loss."""
        batch = as_tensors(experience, self._device)
        with torch.no_grad():
            live = batch.discount.nonzero().squeeze(1)  # Short episodes leave many next states unneeded.
            target = batch.reward.clone()
            if len(live):
                mask = None if batch.next_mask is None else batch.next_mask[live]
                target[live] += batch.discount[live] * self.value(batch.next_observation[live], mask)
            if self._settings.gap:
                values = self._target(batch.observation, batch.mask)
                gaps = values.amax(1) - values.gather(1, batch.action[:, None]).squeeze(1)
                target -= self._settings.gap * gaps
        taken = self.online(batch.observation, batch.mask).gather(1, batch.action[:, None]).squeeze(1)
        loss = self._loss(taken, target)
        self._stepper.step(loss, self._settings.rate(progress))
        self._updates += 1
        if self._updates % self._settings.target_every == 0:
            self._target.load_state_dict(self.online.state_dict())
        return loss.item()

    @torch.no_grad()
    def value(self, observation: Tensor, mask: Tensor | None) -> Tensor:
        """What each state is worth by the target network."""
        values: Tensor = self._target(observation, mask)
        choices = self.online(observation, mask) if self._settings.double else values
        return values.gather(1, choices.argmax(1, keepdim=True)).squeeze(1)

    def parts(self) -> Parts:
        """What a checkpoint must hold."""
        return [self.online, self._target, self._stepper.optimiser]
