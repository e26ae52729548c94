"""The protocol that gathers experience, and that experience as arrays."""

from collections.abc import Sequence

import numpy as np

from netsim import LinkSettings, Packet
from netsim.learning import Choices, Decision, Journeys, Network, Observer, Router, Step

from ..replay import Experience, Transitions

_MOST_GUIDED = 0.8
"""The share of exploring steps that follow a feature set's rule, at first. It ends at half of this."""
_ESCORTED_EVERY = 6
"""One packet in so many explores by following that rule all the way, as single steps seldom leave a void."""


def explorer(
    observer: type[Observer],
    networks: Sequence[Network],
    epsilon: float = 0,
    journeys: Journeys | None = None,
    kept: int = 0,
) -> type[Router]:
    """A protocol that acts at random with chance `epsilon`, and tells `journeys` of `kept` choices a time."""

    class Explorer(Router):
        @classmethod
        def observer_for(cls, options: Router.Options, link: LinkSettings) -> type[Observer]:
            return observer

        def start(self) -> None:
            super().start()
            self._scorer = networks[self.node.id % len(networks)]

        def choose(self, packet: Packet, choices: Choices) -> int:
            action = best = int(self._scorer.best(choices.features, choices.allowed))
            if epsilon and observer.ranked and packet.id % _ESCORTED_EVERY == 0:
                action = 0
            elif epsilon and self.random.random() < epsilon:
                allowed = range(len(choices.ids)) if choices.allowed is None else choices.allowed.nonzero()[0]
                guided = observer.ranked and self.random.random() < max(epsilon, 0.5) * _MOST_GUIDED
                action = 0 if guided else int(allowed[self.random.randrange(len(allowed))])
            if journeys:
                journeys.decide(packet, self._remembered(choices, action, best))
            return action

        def _remembered(self, choices: Choices, action: int, best: int) -> Decision:
            """A random sample keeps the mean over neighbours, and makes updates far cheaper."""
            if observer.layout == "mlp" or len(choices.ids) <= kept:
                return Decision(self.node.id, choices, action)
            rows = list(dict.fromkeys([action, best, *self.random.sample(range(len(choices.ids)), kept)]))[
                :kept
            ]
            sample = choices._replace(ids=choices.ids[rows], features=choices.features[rows])
            return Decision(self.node.id, sample, 0)

        def acknowledged(self, neighbour: int, packet: Packet | None, attempts: int) -> None:
            super().acknowledged(neighbour, packet, attempts)
            if journeys and packet and not self.node.is_wired_to(neighbour):
                journeys.charge(packet, self.node.id, attempts)

        def delivered(self, packet: Packet) -> None:
            if journeys:
                journeys.deliver(packet)

    return Explorer


def as_experience(steps: Sequence[Step], actions: int, discount: float) -> Experience:
    """The steps as a batch, with every observation padded to the same number of `actions`."""
    observation, mask = _padded([step.decision.choices for step in steps], actions)
    next_observation, next_mask = _padded(
        [(step.following or step.decision).choices for step in steps], actions
    )
    return Transitions(
        observation=observation,
        action=np.array([step.decision.action for step in steps], np.int64),
        reward=np.array([step.reward for step in steps], np.float32),
        discount=np.array([discount * (step.following is not None) for step in steps], np.float32),
        next_observation=next_observation,
        mask=mask,
        next_mask=next_mask,
    )


def _padded(batch: Sequence[Choices], actions: int) -> tuple[np.ndarray, np.ndarray]:
    first = batch[0].features
    features = np.zeros(
        (len(batch), *((actions, first.shape[1]) if first.ndim == 2 else first.shape)), np.float32
    )
    mask = np.zeros((len(batch), actions), bool)
    for row, choices in enumerate(batch):
        features[row, : len(choices.features)] = choices.features
        mask[row, : len(choices.ids)] = True if choices.allowed is None else choices.allowed
    return features, mask
