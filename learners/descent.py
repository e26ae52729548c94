"""Gradient steps, and the soft target updates that the actor-critic methods add to them."""

from copy import deepcopy
from typing import Any, Generic, Literal, TypeVar

import torch
from pydantic import Field, PositiveFloat, PositiveInt
from torch import Tensor, nn

from netsim import Settings

from .checkpoint import Parts

Module = TypeVar("Module", bound=nn.Module)


class Stepper:
    """Moves a module's weights down the gradient of a loss, and no other weights that the loss depends on."""

    def __init__(self, module: nn.Module, method: Literal["adam", "rmsprop"], **rmsprop: Any) -> None:
        self.weights: list[Tensor] = list(module.parameters())
        self.optimiser = (
            torch.optim.Adam(self.weights, fused=True)
            if method == "adam"
            else torch.optim.RMSprop(self.weights, foreach=True, **rmsprop)
        )

    def step(self, loss: Tensor, learning_rate: float) -> None:
        self.optimiser.param_groups[0]["lr"] = learning_rate
        self.optimiser.zero_grad()
        torch.autograd.backward(loss, inputs=self.weights)
        self.optimiser.step()


class ActorCriticSettings(Settings):
    """What SAC and DDPG have in common."""

    optimiser: Literal["adam", "rmsprop"] = "adam"
    """For all the networks."""
    learning_rate: PositiveFloat = 0.001
    """The optimiser's step size at the start."""
    decay: bool = True
    """The learning rate falls linearly to zero over the budget."""
    target_rate: float = Field(0.01, gt=0, le=1)
    """How far the target networks move towards the trained ones after each update."""
    batch: PositiveInt = 256
    """Transitions in one update."""
    replay: PositiveInt = 200_000
    """Transitions remembered."""


class Descent(Generic[Module]):
    """Trains a module by gradient steps, with a copy that follows it slowly."""

    def __init__(self, online: Module, settings: ActorCriticSettings) -> None:
        self._settings = settings
        self.online = online
        self.target = deepcopy(online).requires_grad_(False)
        self._followers: list[Tensor] = list(self.target.parameters())
        self._stepper = Stepper(online, settings.optimiser)

    def step(self, loss: Tensor, progress: float) -> None:
        settings = self._settings
        self._stepper.step(loss, settings.learning_rate * (1 - progress * settings.decay))
        with torch.no_grad():
            torch._foreach_lerp_(self._followers, self._stepper.weights, settings.target_rate)

    def parts(self) -> Parts:
        return [self.online, self.target, self._stepper.optimiser]
