"""The routing worlds that a recipe trains or evaluates in."""

from typing import Any, Self

from pydantic import PositiveFloat, PrivateAttr, ValidationInfo, computed_field, model_validator

from ..engine.protocol import Protocol
from ..engine.settings import NetworkSettings
from ..experiments.identity import Dependencies, digest
from ..experiments.kinds import load_scenario
from ..plugins import ROUTING, load_plugin
from ..settings import Settings, scenario_folder


class Worlds(Settings):
    """Every case and sweep point of a scenario. Its protocols and seeds play no part."""

    scenario: str
    """A file beside the recipe, or the name of a shipped scenario."""
    set: dict[str, Any] = {}  # noqa: RUF012
    """Changes to it, by dotted key in quotes, as with `--set`."""
    sweep: dict[str, Any] | None = None
    """A sweep in place of its own."""
    weight: PositiveFloat = 1
    """How often training draws from these worlds, against the recipe's others."""

    _points: list[NetworkSettings] = PrivateAttr()

    @model_validator(mode="after")
    def _load(self, info: ValidationInfo) -> Self:
        file = scenario_folder(info) / self.scenario
        changes = self.set | {"protocols": ["direct"]} | ({} if self.sweep is None else {"sweep": self.sweep})
        points = load_scenario(file if file.is_file() else self.scenario, changes).points
        self._points = [point.settings for point in points if isinstance(point.settings, NetworkSettings)]
        if not self._points:
            raise ValueError(f"{self.scenario} is not a routing scenario")
        return self

    @property
    def points(self) -> list[NetworkSettings]:
        return self._points

    @computed_field  # type: ignore[prop-decorator]
    @property
    def content(self) -> str:
        """A hash of the worlds and their input files, so that training does not resume after an edit."""
        return digest(Dependencies().describe(self._points))


def routing_protocol(name: str) -> type[Protocol]:
    """The class that a scenario's `protocols` would mean by this name."""
    return load_plugin(name, ROUTING, Protocol).cls
