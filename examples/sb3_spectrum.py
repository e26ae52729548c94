"""Trains one link with Stable-Baselines3's PPO, then lets that policy play every link of unseen drops.

pip install ".[learn]" stable-baselines3
python examples/sb3_spectrum.py
"""

import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env

from netsim.envs.spectrum import gym_env
from netsim.protocols.access.random import Random
from netsim.spectrum import Access, Choice, SpectrumSettings, View, play

WORLD = SpectrumSettings(block_m=(125, 216.5), path_loss="benchmark", drops=500)


def observe(view: View) -> np.ndarray:
    """The rate that each band promises, as a multiple of the link's rate on a clear channel."""
    return np.log2(1 + view.snr / view.interference) / view.clear_rate[:, None]


def reward(view: View) -> np.ndarray:
    """The rate achieved, in the same unit."""
    return view.air.rate_bps[view.drop, view.link] / view.air.band_hz / view.clear_rate


class Trained(Access):
    def choose(self, view: View) -> Choice:
        actions, _ = model.predict(observe(view))
        return Choice.numbered(actions)


torch.set_num_threads(1)
envs = make_vec_env(lambda: gym_env(WORLD, observe=observe, reward=reward), n_envs=8)
model = PPO("MlpPolicy", envs, n_steps=128, batch_size=256, learning_rate=0.002, gamma=0, seed=1)
model.learn(12_000)

for policy in (Random(), Trained()):
    scores = play(WORLD, policy, seed=100)
    v2i_mbps, delivery = scores.v2i_sum_mbps.mean(), scores.v2v_delivery.mean()
    print(f"{type(policy).__name__}: V2I {v2i_mbps:.1f} Mbit/s, delivery {delivery:.3f}")
