"""PettingZoo environments and their Gymnasium views. They need the `learn` extra."""

from ..plugins import missing_module

try:
    import pettingzoo  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(missing_module(error), name=error.name) from None
