import signal

import numpy as np
import pandas as pd
import pytest

from netsim import InputError
from netsim.learners.qlearning import QLearner, QSettings
from netsim.learners.replay import Transitions
from netsim.learners.training import Recipe, Trainer
from netsim.learning import NetworkShape, Policy

STATE = np.ones((1, 1), np.float32)


class Bandit(Trainer):
    """Learns from one fixed transition, so the weights depend on nothing but the updates made."""

    def __init__(self, device):
        self.learner = QLearner(
            NetworkShape(layout="mlp", inputs=1, hidden=(4, 4), outputs=2), QSettings(), device
        )

    def step(self, progress):
        batch = Transitions(STATE, np.array([0]), np.float32([5]), np.float32([0]), STATE)
        return {"loss": self.learner.update(batch, progress)}

    def evaluate(self):
        return {"value": float(self.learner.online.to_numpy()(STATE)[0, 0])}

    def parts(self):
        return self.learner.parts()

    def policy(self):
        return Policy("bandit", ("one",), [self.learner.online.to_numpy()])


class BanditRecipe(Recipe):
    kind: str = "bandit"

    def trainer(self, rng, device):
        return Bandit(device)


def test_training_resumes_after_ctrl_c_as_if_it_had_not_stopped(tmp_path):
    recipe = BanditRecipe(steps=20, evaluations=4)
    whole = recipe.train(tmp_path / "whole")
    with pytest.raises(KeyboardInterrupt):
        recipe.train(tmp_path, lambda progress, _: progress == 0.35 and signal.raise_signal(signal.SIGINT))
    with pytest.raises(InputError, match="different recipe"):
        BanditRecipe(steps=21).train(tmp_path)
    seen = []
    recipe.train(tmp_path, lambda progress, _: seen.append(progress))
    assert seen[0] == 0.4
    resumed = Policy.load(tmp_path / "policy.safetensors")
    assert np.array_equal(resumed.networks[0](STATE), whole.networks[0](STATE))
    curve = pd.read_csv(tmp_path / "curve.csv")
    assert curve["steps"].tolist() == [5, 10, 15, 20]
    assert curve["value"].tolist() == pytest.approx([row["value"] for row in whole.curve])


@pytest.mark.parametrize("name", ["policy.safetensors", "curve.csv", "curve.png"])
def test_a_users_file_is_never_overwritten(tmp_path, name):
    (tmp_path / name).touch()
    with pytest.raises(InputError, match=f"already holds a {name}"):
        BanditRecipe(steps=1).train(tmp_path)
    with pytest.raises(InputError, match="cannot be the training's folder"):
        BanditRecipe(steps=1).train(tmp_path / name)
