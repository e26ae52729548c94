"""What one run of a network needs to know."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from ..links.settings import BeaconSettings, Dot11pSettings, LinkSettings
from ..mobility.settings import MobilitySettings
from ..radio.outlines import BuildingSettings
from ..settings import InputFile, Settings
from ..traffic.settings import TrafficSettings

MOST_RSUS = 2000
NodeName = Annotated[str, Field(coerce_numbers_to_str=True)]


class RsuSettings(Settings):
    """Roadside units, named `rsu0`, `rsu1` and so on, and the wires between them."""

    positions: list[tuple[float, float]] = Field([], max_length=MOST_RSUS)
    """Where they stand, as `[x, y]` in metres."""
    file: InputFile | None = None
    """Or a table of their x and y, or lon and lat. A column `name` names them."""
    junctions: Annotated[int, Field(ge=0, le=MOST_RSUS)] | Literal["all"] | None = None
    """Or how many to spread evenly over the junctions of the grid or the SUMO network, or `"all"`."""
    wires: Literal["mesh"] | list[tuple[NodeName, NodeName]] = "mesh"
    """A wire between every two, or a list such as `[["rsu0", "rsu1"]]`. An empty list is no backhaul."""
    wire_mbps: float = Field(100, ge=1e-3, le=1e7)
    """The rate of each wire, in each direction."""
    wire_latency_ms: float = Field(0, ge=0, le=1e6)
    """The time from one end of a wire to the other."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if bool(self.positions) + (self.file is not None) + (self.junctions is not None) > 1:
            raise ValueError("give only one of positions, file and junctions")
        return self


class OutageSettings(Settings):
    """A time during which one node or one wire is down."""

    node: NodeName | None = None
    """The node's name."""
    wire: tuple[NodeName, NodeName] | None = None
    """The names of the RSUs at the wire's ends."""
    down_s: float = Field(ge=0, le=1e7)
    """When it goes down."""
    up_s: float | None = Field(None, le=1e7)
    """When it comes back, if it does."""

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if (self.node is None) == (self.wire is None):
            raise ValueError("an outage names either a node or a wire")
        if self.up_s is not None and self.up_s <= self.down_s:
            raise ValueError("up_s must be later than down_s")
        return self


class NetworkSettings(Settings):
    """The world in which a protocol runs."""

    duration_s: float | None = Field(None, gt=0, le=1e7)
    """The simulated time. Left out, it is 30 s, or one second more than `traffic.packets` take to send."""
    mobility: MobilitySettings
    link: LinkSettings = Field(default_factory=Dot11pSettings)
    traffic: TrafficSettings = Field(default_factory=TrafficSettings)
    beacons: BeaconSettings | None = None
    rsus: RsuSettings = Field(default_factory=RsuSettings)
    buildings: BuildingSettings = Field(default_factory=BuildingSettings)
    outages: list[OutageSettings] = Field([], max_length=100_000)

    @model_validator(mode="after")
    def _buildings_need_a_radio(self) -> Self:
        if (self.buildings.file or self.buildings.blocks) and self.link.model == "ideal":
            raise ValueError('buildings have no effect on link.model = "ideal", which has no path loss')
        return self

    @property
    def named_nodes(self) -> set[str]:
        """The nodes that flows and outages name."""
        return self.traffic.named_nodes | {outage.node for outage in self.outages if outage.node}
