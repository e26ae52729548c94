"""The loop that every recipe shares: a budget, evaluations, checkpoints and the policy at the end."""

import signal
import threading
import time
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Literal, Self

import numpy as np
import torch
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from netsim import InputError, Settings
from netsim.learning import Curve, Policy

from . import checkpoint
from .checkpoint import Parts
from .curves import FIGURE, TABLE, write_curve

_POLICY = "policy.safetensors"
EVALUATION_SEED = 1_000_000
"""Evaluation during training counts its seeds up from here, clear of those that scenarios use."""


def training_seed(rng: np.random.Generator) -> int:
    """A seed for a world to train in, far above those of scenarios and of evaluation."""
    return int(rng.integers(2**32, 2**48))


class Trainer(ABC):
    """One method at work. `Recipe.train` drives it."""

    @abstractmethod
    def step(self, progress: float) -> dict[str, float]:
        """Gathers some experience and learns from it, within a second or so.

        `progress` is the share of the budget spent. The figures returned, such as a loss, are averaged
        into the learning curve.
        """

    @abstractmethod
    def evaluate(self) -> dict[str, float]:
        """Measures the greedy policy in worlds seeded from `EVALUATION_SEED`, the same ones every time."""

    @abstractmethod
    def parts(self) -> Parts:
        """What a checkpoint holds. Replay memory is not among it, and refills after a resume."""

    @abstractmethod
    def policy(self) -> Policy:
        """The policy as it stands."""


class Recipe(Settings):
    """The keys that every recipe has. A subclass adds its own, and names its trainer."""

    kind: str
    """Which trainer reads the recipe: `routing` or `spectrum`."""
    description: str = ""
    """One line for `netsim list`."""
    seed: NonNegativeInt = 1
    """Seeds the first weights, the exploration and the worlds trained in."""
    cpu_s: PositiveFloat | None = None
    """The budget in CPU seconds of training. Evaluation is not counted."""
    steps: PositiveInt | None = None
    """The budget in steps, which makes a training repeatable. With both, the first one spent ends it."""
    evaluations: PositiveInt = 10
    """Points on the learning curve. Each also saves a checkpoint."""
    device: Literal["cpu", "cuda"] = "cpu"
    """Where the updates run. Simulation is always on the CPU."""
    threads: PositiveInt = 1
    """Threads for updates on the CPU. Only large networks gain from more."""

    @model_validator(mode="after")
    def _has_a_budget(self) -> Self:
        if self.cpu_s is None and self.steps is None:
            raise ValueError("give a budget as cpu_s or steps")
        return self

    @abstractmethod
    def trainer(self, rng: np.random.Generator, device: torch.device) -> Trainer:
        """A new trainer that draws all its randomness from `rng` and torch's generator."""

    def train(self, folder: Path, report: Callable[[float, Curve], None] = lambda *_: None) -> Policy:
        """Trains, or resumes from the checkpoint in `folder`, and writes the policy and its curve there.

        `report` gets the share of the budget spent and the curve so far. Ctrl-C saves a checkpoint
        at the end of the step and then raises `KeyboardInterrupt`.
        """
        saved = folder / "checkpoint.safetensors"
        standing = self._standing(saved)
        if self.device == "cuda" and not torch.cuda.is_available():
            raise InputError('device: torch finds no GPU here; use device = "cpu"')
        torch.set_num_threads(self.threads)
        rng = np.random.default_rng([self.seed, standing.steps])
        torch.manual_seed(training_seed(rng))
        trainer = self.trainer(rng, torch.device(self.device))
        if saved.exists():
            checkpoint.restore(saved, trainer.parts())
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except (NotADirectoryError, FileExistsError, PermissionError) as error:
            raise InputError(f"{folder}: cannot be the training's folder: {error.strerror}") from None
        torch.set_flush_denormal(True)  # Adam's moments for dead units decay into very slow arithmetic.
        try:
            self._spend_budget(trainer, standing, saved, report)
        finally:
            torch.set_flush_denormal(False)
        policy = replace(trainer.policy(), curve=standing.curve)
        policy.save(folder / _POLICY)
        write_curve(standing.curve, folder)
        return policy

    def _standing(self, saved: Path) -> checkpoint.Standing:
        recipe = self.model_dump_json(exclude={"description", "device", "threads"})
        if not saved.exists():
            for name in _POLICY, TABLE, FIGURE:
                if saved.with_name(name).exists():
                    raise InputError(f"{saved.parent}: already holds a {name}; train into another folder")
            return checkpoint.Standing(recipe=recipe)
        standing = checkpoint.read_standing(saved)
        if standing.recipe != recipe:
            raise InputError(f"{saved.parent}: holds the training of a different recipe; use another folder")
        return standing

    def _progress(self, standing: checkpoint.Standing) -> float:
        return min(1.0, max(standing.cpu_s / (self.cpu_s or np.inf), standing.steps / (self.steps or np.inf)))

    def _spend_budget(
        self,
        trainer: Trainer,
        standing: checkpoint.Standing,
        saved: Path,
        report: Callable[[float, Curve], None],
    ) -> None:
        figures: defaultdict[str, list[float]] = defaultdict(list)
        with _deferred_interrupt() as interrupted:
            while (before := self._progress(standing)) < 1:
                started = time.process_time()
                for name, value in trainer.step(before).items():
                    figures[name].append(value)
                standing.cpu_s += time.process_time() - started
                standing.steps += 1
                progress = self._progress(standing)
                due = int(progress * self.evaluations) > int(before * self.evaluations)
                if due:
                    means = {name: fmean(values) for name, values in figures.items()}
                    standing.curve.append(
                        {"steps": standing.steps, "cpu_s": standing.cpu_s} | trainer.evaluate() | means
                    )
                    figures.clear()
                report(progress, standing.curve)
                stopping = interrupted.is_set()
                if due or stopping:
                    checkpoint.save(saved, standing, trainer.parts())
                if stopping:
                    raise KeyboardInterrupt


@contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    """Turns a first Ctrl-C into an event, so that no update is left half made. A second stops at once."""
    interrupted = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield interrupted
        return

    def note(*_: object) -> None:
        interrupted.set()
        signal.signal(signal.SIGINT, usual)

    usual = signal.signal(signal.SIGINT, note)
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, usual)
