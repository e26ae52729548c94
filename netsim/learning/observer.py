"""What a learned router sees before each decision."""

from abc import ABC, abstractmethod
from typing import ClassVar, Literal, NamedTuple

from ..arrays import Bools, Ints
from ..engine.packet import Packet, Sized
from ..engine.protocol import BeaconProtocol
from .networks import Floats32

WAIT = -2
"""Among `Choices.ids`, the choice to keep the packet for a while."""


class Choices(NamedTuple):
    """Where a packet may go next. An action is an index into `ids`."""

    ids: Ints
    features: Floats32
    """A row for each of `ids` in the `set` layout, and one vector in the `mlp` layout."""
    header: Sized | None = None
    """What the packet carries on."""
    allowed: Bools | None = None
    """Which of `ids` may be chosen, if not all."""
    load: float = 0
    """The share of the time for which the node has lately found the channel busy, if it measures that."""


class Observer(ABC):
    """One node's instance of a feature set. Protocol, trainer and environment all see through these."""

    names: ClassVar[tuple[str, ...]]
    """The features, in order. A policy runs only with the names that it was trained on."""
    layout: ClassVar[Literal["mlp", "set"]] = "set"
    reroutes: ClassVar[bool] = True
    """Whether a packet gets a new decision after its hop fails, or is lost."""
    ranked: ClassVar[bool] = False
    """Whether the first choice is a rule's favourite. Training then explores by following it."""
    beacon_fields: ClassVar[int] = 0
    """How many numbers of 4 bytes it adds to beacons."""
    overhears_data: ClassVar[bool] = False

    def __init__(self, protocol: BeaconProtocol) -> None:
        self._node, self._network = protocol.node, protocol._network

    @classmethod
    def inputs(cls, nodes: int) -> int:
        """The length of a row, or of the one vector, in a world of so many nodes."""
        return len(cls.names)

    @abstractmethod
    def observe(self, packet: Packet) -> Choices | None:
        """The choices for a packet that this node holds, or None if it has nowhere to go."""

    def is_duplicate(self, packet: Packet) -> bool:
        """Whether a packet that has just arrived is a second copy, made when only ACKs were lost."""
        return False

    def acknowledged(self, neighbour: int, attempts: int) -> None:  # noqa: B027
        """A hop has succeeded."""

    def failed(self, neighbour: int) -> bool:
        """A hop has failed. Says whether to forget the neighbour."""
        return True

    def wait_s(self, packet: Packet) -> float | None:
        """`WAIT` has been chosen. Says for how long, or None to give up on the packet."""
        return None
