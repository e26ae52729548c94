"""Forward passes in NumPy, so that a trained network runs without torch."""

from collections.abc import Mapping
from functools import cache
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PositiveInt

from ..arrays import Bools
from ..arrays import Floats32 as Floats32
from ..settings import Settings


class NetworkShape(Settings):
    """The layers of a ReLU network that gives each action a score."""

    layout: Literal["mlp", "set"]
    """`mlp` reads one vector. `set` applies the same layers to each of any number of items, such as
    neighbours or bands, and its last hidden layer also reads the mean over the items."""
    inputs: PositiveInt
    """Features in the vector, or in one item."""
    hidden: tuple[PositiveInt, ...] = Field(min_length=2)
    """Widths of the hidden layers."""
    outputs: PositiveInt
    """Actions in all, or for one item."""
    dueling: bool = False
    """Scores are a state value plus each action's advantage over the mean allowed action."""

    def layers(self) -> dict[str, tuple[int, int]]:
        """The inputs and outputs of each linear layer, by name."""
        sizes = {f"hidden{n}": size for n, size in enumerate(pairwise((self.inputs, *self.hidden)))}
        sizes["scores"] = (self.hidden[-1], self.outputs)
        if self.layout == "set":
            sizes["context"] = (self.hidden[-2], self.hidden[-1])
        if self.dueling:
            sizes["value"] = (self.hidden[-1], 1)
        return sizes


class Network:
    """A trained network. `weights` has `NAME.weight` (outputs by inputs) and `NAME.bias` for each layer."""

    def __init__(self, shape: NetworkShape, weights: Mapping[str, Floats32]) -> None:
        self.shape = shape
        self.weights = weights
        self._layers = {}
        for name, (inputs, outputs) in shape.layers().items():
            weight, bias = weights[f"{name}.weight"], weights[f"{name}.bias"]
            if weight.shape != (outputs, inputs) or bias.shape != (outputs,):
                raise ValueError(f"layer {name} is not {inputs} by {outputs}")
            self._layers[name] = (weight.T, bias)
        *self._early, self._last = [f"hidden{n}" for n in range(len(shape.hidden))]

    def __call__(self, observation: Floats32, mask: Bools | None = None) -> Floats32:
        """Scores every action, for one observation or for a batch along any leading axes.

        An `mlp` maps `(..., inputs)` to `(..., outputs)`. A `set` maps `(..., items, inputs)` to
        `(..., items * outputs)`, item by item. `mask` is shaped like the result and marks the allowed
        actions, of which there must be one. The others score minus infinity, and an item with none
        is padding that affects nothing.
        """
        scores, summary = self._advantages(observation, mask)
        if self.shape.dueling:
            allowed = True if mask is None else mask
            scores += self._apply("value", summary) - scores.mean(-1, keepdims=True, where=allowed)
        return scores if mask is None else np.where(mask, scores, np.float32(-np.inf))

    def best(self, observation: Floats32, mask: Bools | None = None) -> NDArray[np.intp]:
        """The allowed action with the highest score. It skips the state value, which changes no choice."""
        scores, _ = self._advantages(observation, mask, summarise=False)
        choice: NDArray[np.intp] = (scores if mask is None else np.where(mask, scores, -np.inf)).argmax(-1)
        return choice

    def _advantages(
        self, x: Floats32, mask: Bools | None, summarise: bool = True
    ) -> tuple[Floats32, Floats32]:
        """Scores before the dueling step, and the vector that the state value is read from."""
        for name in self._early:
            x = _relu(self._apply(name, x))
        if self.shape.layout == "mlp":
            x = _relu(self._apply(self._last, x))
            return self._apply("scores", x), x
        *batch, items, _ = x.shape
        if mask is None:
            share = _equal_shares(items)
        else:
            present = mask.reshape(*batch, 1, items, -1).any(-1).astype(np.float32)
            share = present / present.sum(-1, keepdims=True)
        x = _relu(self._apply(self._last, x) + self._apply("context", share @ x))
        summary = (share @ x)[..., 0, :] if summarise else x
        return self._apply("scores", x).reshape(*batch, -1), summary

    def _apply(self, layer: str, x: Floats32) -> Floats32:
        weight, bias = self._layers[layer]
        if x.ndim > 2:  # One large product is many times faster than a stack of small ones.
            return self._apply(layer, x.reshape(-1, x.shape[-1])).reshape(*x.shape[:-1], -1)
        y = x @ weight
        y += bias
        return y


@cache
def _equal_shares(items: int) -> Floats32:
    return np.full((1, items), 1 / items, np.float32)


def _relu(x: Floats32) -> Floats32:
    return np.maximum(x, 0, out=x)
