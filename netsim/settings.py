"""The base of every table in a scenario or recipe."""

import os
from collections.abc import Callable
from copy import copy
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationInfo, model_validator

from .errors import InputError


class Settings(BaseModel):
    """Frozen, validated values. Unknown keys, NaN and infinity are errors.

    The docstring under each field is its entry in the scenario reference.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _no_truth_value_for_a_number(cls, table: object) -> object:
        """Pydantic would take `shadowing_db = true` for 1 dB."""
        for key, value in table.items() if isinstance(table, dict) else ():
            if isinstance(value, bool) and key in cls.model_fields:
                kind = cls.model_fields[key].annotation
                if kind is not Any and bool not in (kind, *get_args(kind)):
                    raise ValueError(f"{key} cannot be {str(value).lower()}")
        return table


Table = TypeVar("Table", bound=type[Settings])


def with_defaults(**defaults: object) -> Callable[[Table], Table]:
    """A class decorator that gives inherited fields other defaults, and keeps their limits and docs."""

    def change(table: Table) -> Table:
        fields = table.__pydantic_fields__
        for name, default in defaults.items():
            fields[name] = copy(fields[name])
            fields[name].default = default
        table.model_rebuild(force=True)
        return table

    return change


class Override(str):
    """Text given with `--set`. As a path it is looked for in the working folder first."""


def find_file(path: str | Path, folder: Path) -> Path:
    """The absolute path of a file that a scenario in `folder` names."""
    folders = [Path(), folder] if isinstance(path, Override) else [folder]
    places = [(start / Path(path).expanduser()).resolve() for start in folders]
    for place in places:
        if os.path.isfile(place):  # noqa: PTH113 (Path.is_file raises on an overlong name)
            return place
    raise InputError(f"there is no file {places[0]}")


def scenario_folder(info: ValidationInfo) -> Path:
    """The folder of the file that is being validated, or the working folder."""
    return Path((info.context or {}).get("folder", ""))


def existing_file(path: object, info: ValidationInfo) -> Path:
    if not isinstance(path, str | Path):
        raise ValueError("should be the path of a file, in quotes")
    return find_file(path, scenario_folder(info))


InputFile = Annotated[Path, BeforeValidator(existing_file)]
"""A file that a run reads, relative to the scenario's folder (`folder` in the validation context)."""
