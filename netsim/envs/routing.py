"""Routing as a PettingZoo environment, with an agent for each node, and as a Gymnasium one."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete
from pettingzoo import ParallelEnv

from ..engine.packet import Packet
from ..engine.simulation import Simulation
from ..learning import Agent, Floats32, Reward
from ..scenario.loading import Source
from .spaces import unbounded
from .turns import Game, Hop, Turn

__all__ = ["Hop", "PacketEnv", "RoutingEnv"]


def _info(turn: Turn) -> dict[str, Any]:
    """The mask leaves out the rows that only repeat earlier ones."""
    mask = np.arange(len(turn.indices)) < len(turn.choices.ids)
    return {"action_mask": mask.astype(np.int8), "packet": turn.packet.id, "time_s": turn.agent.now_s}


class _Played(ABC):
    """What both environments take. A first run shows the size of an observation."""

    _turn: Turn | None

    def __init__(
        self,
        scenario: Source,
        overrides: Mapping[str, Any] | None = None,
        *,
        agent: type[Agent] = Agent,
        reward: Reward | Callable[[Hop], float] | None = None,
    ) -> None:
        self._game = Game(scenario, overrides, agent, reward)
        self._turns, self._turn = self._game.begin(np.random.default_rng(0))
        self._prepare(unbounded(self._turn.observation.shape), Discrete(agent.candidates))

    @abstractmethod
    def _prepare(self, observations: Box, actions: Discrete[np.int64]) -> None: ...


class RoutingEnv(_Played, ParallelEnv):  # type: ignore[misc]
    """An episode is a whole run. Each step carries out one decision, and runs on to the next.

    Only the agent named by `turn` acts: the others see a row of -1, and their actions are ignored.
    A reward goes to the agent that decided, in the step in which the outcome becomes known.
    """

    metadata: dict[str, Any] = {"name": "netsim_routing_v0", "render_modes": []}  # noqa: RUF012
    render_mode = None
    agents: list[str]
    hops: list[Hop]
    """The outcomes that the latest step brought."""

    def _prepare(self, observations: Box, actions: Discrete[np.int64]) -> None:
        self._observations, self._actions = observations, actions
        self._idle = np.full(observations.shape, -1, observations.dtype)
        self._list_agents()
        self._rng = np.random.default_rng()

    def observation_space(self, agent: str) -> gymnasium.Space[Any]:
        return self._observations

    def action_space(self, agent: str) -> gymnasium.Space[Any]:
        return self._actions

    @property
    def turn(self) -> str | None:
        """The agent whose action the next step takes. None once there is nothing left to decide."""
        return f"node_{self._turn.agent.node.id}" if self._turn else None

    @property
    def simulation(self) -> Simulation:
        """The run. Its `finish()` gives the metrics so far."""
        return self._turns.simulation

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[dict[str, Any], dict[str, Any]]:
        if seed is not None:
            self._rng = np.random.default_rng(seed)
        self._turns, self._turn = self._game.begin(self._rng)
        self._list_agents()
        self._admit()
        return self._look()

    def step(self, actions: Mapping[str, Any]) -> tuple[dict[str, Any], ...]:
        if not self.agents:
            raise RuntimeError("the episode is over: call reset")
        if self._turn and self.turn:
            if self.turn not in actions:
                raise ValueError(f"{self.turn} needs an action: it is its turn")
            self._turns.play(self._turn, actions[self.turn])
            self._turn = self._turns.next_turn()
        # An agent lives for at least one step, even if its node came and went between two decisions.
        now_s = self.simulation.clock.now / 1e9
        gone = {agent for agent in self.agents if self._exit_s[agent] < now_s}
        is_over = not self._admit() and not self._turn
        self.hops, self._turns.hops = self._turns.hops, []
        rewards = dict.fromkeys(self.agents, 0.0)
        for hop in self.hops:
            if (agent := f"node_{hop.node}") in rewards:
                rewards[agent] += self._game.reward(hop)
        observations, infos = self._look()
        terminated = {agent: agent in gone for agent in self.agents}
        truncated = {agent: is_over and agent not in gone for agent in self.agents}
        self.agents = [] if is_over else [agent for agent in self.agents if agent not in gone]
        return observations, rewards, terminated, truncated, infos

    def _list_agents(self) -> None:
        stage = self.simulation.stage
        enter_s: dict[str, float] = {}
        self._exit_s: dict[str, float] = {}
        for node, stay_from_s, stay_to_s in zip(
            *(part.tolist() for part in stage.tracks.lifetimes), strict=True
        ):
            if stay_from_s < stage.duration_s and stay_to_s > 0:
                enter_s.setdefault(f"node_{node}", stay_from_s)
                self._exit_s[f"node_{node}"] = stay_to_s
        self.possible_agents = list(enter_s)
        self._to_come = sorted(enter_s.items(), key=lambda entry: entry[1])[::-1]
        self.agents, self.hops = [], []

    def _admit(self) -> bool:
        """Adds the agents whose nodes have entered, and says whether there were any."""
        before, now_ns = len(self.agents), self.simulation.clock.now
        while self._to_come and self._to_come[-1][1] <= (now_ns + 1) / 1e9:
            self.agents = [*self.agents, self._to_come.pop()[0]]
        return len(self.agents) > before

    def _look(self) -> tuple[dict[str, Any], dict[str, Any]]:
        observations = dict(zip(self.agents, np.tile(self._idle, (len(self.agents), 1)), strict=True))
        infos: dict[str, Any] = {agent: {} for agent in self.agents}
        if self._turn and self.turn:
            observations[self.turn], infos[self.turn] = self._turn.observation, _info(self._turn)
        return observations, infos


class PacketEnv(_Played, gymnasium.Env[Any, Any]):
    """An episode is one packet's journey, with a step at each node. Other packets follow `agent.act`.

    A reset without a seed goes on to the run's next packet, so it costs little.
    """

    def _prepare(self, observations: Box, actions: Discrete[np.int64]) -> None:
        self.observation_space, self.action_space = observations, actions
        self._turn, self._latest = None, -1

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Floats32, dict[str, Any]]:
        super().reset(seed=seed)
        turn = None
        if seed is None and self._latest >= 0:
            self._turns.followed, self._turns.ending = -1, None
            turn = self._pass_until(lambda packet: packet.id > self._latest and not packet.hops, self._turn)
        if turn is None:
            self._turns, turn = self._game.begin(self.np_random)
        self._turn = turn
        self._turns.followed = self._latest = turn.packet.id
        return turn.observation, _info(turn)

    def step(self, action: np.int64) -> tuple[Floats32, float, bool, bool, dict[str, Any]]:
        """The last info has the packet's `fate`: "delivered", the reason for its drop, or "in_flight"."""
        if (played := self._turn) is None:
            raise RuntimeError("the episode is over: call reset")
        turns = self._turns
        turns.play(played, action)
        self._turn = turn = self._pass_until(lambda packet: packet.id == self._latest)
        reward = math.fsum(self._game.reward(hop) for hop in turns.hops if hop.packet == self._latest)
        turns.hops.clear()
        if turn:
            return turn.observation, reward, False, False, _info(turn)
        fate = turns.ending or "in_flight"
        cut_short = fate in ("in_flight", "hop_limit")
        return played.observation.copy(), reward, not cut_short, cut_short, {"fate": fate}

    def _pass_until(self, is_wanted: Callable[[Packet], bool], turn: Turn | None = None) -> Turn | None:
        """Lets the agents' own policy decide until a wanted packet's turn."""
        turn = turn or self._turns.next_turn()
        while turn and not is_wanted(turn.packet):
            self._turns.play(turn, turn.agent.act(turn.observation))
            turn = self._turns.next_turn()
        return turn
