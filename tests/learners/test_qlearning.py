import numpy as np
import pytest
import torch

from netsim.learners.qlearning import QLearner, QSettings
from netsim.learners.replay import Replay, Transitions
from netsim.learning import NetworkShape


@pytest.mark.parametrize(("refined", "gap"), [(False, 0), (True, 0), (True, 0.5)])
def test_values_reach_the_bellman_solution_without_the_masked_action(refined, gap):
    """State 0 ends with 0.2, or leads on at a discount of 0.5. State 1 pays 1 or 3. Action 2 is barred.

    Advantage learning keeps the best values, and divides the others' distance from them by 1 - gap.
    """
    torch.manual_seed(0)
    settings = QSettings(double=refined, dueling=refined, gap=gap, learning_rate=0.02, target_every=10)
    learner = QLearner(NetworkShape(layout="mlp", inputs=2, hidden=(16, 16), outputs=3), settings, "cpu")
    for network in learner.parts()[:2]:
        network["scores"].bias.data[2] = 50
    mask = np.array([[True, True, False]] * 4)
    states = np.eye(2, dtype=np.float32)
    batch = Transitions(
        observation=states[[0, 0, 1, 1]],
        action=np.array([0, 1, 0, 1]),
        reward=np.float32([0.2, 0, 1, 3]),
        discount=np.float32([0, 0.5, 0, 0]),
        next_observation=states[[1, 1, 1, 1]],
        mask=mask,
        next_mask=mask,
    )
    for update in range(300):
        learner.update(batch, update / 300)
    assert learner.online.to_numpy()(states, mask[:2])[:, :2] == pytest.approx(
        np.array([[1.5 - 1.3 / (1 - gap), 1.5], [3 - 2 / (1 - gap), 3]]), abs=0.02
    )


def test_schedules_are_linear_between_their_ends():
    settings = QSettings(final_epsilon=0.1, explore_until=0.5, learning_rate=1, decay_from=0.6)
    assert [settings.epsilon(p) for p in (0, 0.25, 0.5, 1)] == pytest.approx([1, 0.55, 0.1, 0.1])
    assert [settings.rate(p) for p in (0, 0.6, 0.8, 1)] == pytest.approx([1, 1, 0.5, 0])


def test_replay_keeps_the_latest_rows_together():
    replay = Replay(5, np.random.default_rng(0))
    for start in (0, 4):
        rows = np.arange(start, start + 4)
        replay.add(Transitions(rows * 1.0, rows, rows * 2.0, rows * 0.0, rows + 1.0))
    batch = replay.sample(200)
    assert len(replay) == 5
    assert set(batch.action) == {3, 4, 5, 6, 7}
    assert np.array_equal(batch.reward, 2 * batch.action)
