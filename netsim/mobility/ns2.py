"""ns-2 movement files, and the activity files that SUMO writes beside them."""

import math
import re
from array import array
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..files import finite, open_lines
from .tracks import Mobility

_COMMAND = re.compile(
    r"""\s*+(?:\$ns_?+\s++at\s++(?P<time>\S++)\s++["{]\s*+\\?+)?+
    \$(?:node_?+|g)\((?P<node>\d{1,9}+)\)\s++(?P<words>[^"};\#]*+)
    (?(time)["}]\s*+)(?:;\s*+)?+(?:\#.*+)?+$""",
    re.VERBOSE,
)
"""A line in lower case."""
_IRRELEVANT = re.compile(r"\s*(?:$|;?\s*#|set\s+(?:god_|opt\()|.*\$god_\s)")

_SETDEST, _SET_X, _SET_Y, _ON, _OFF = map(float, range(5))
_UNSCHEDULED = -math.inf
"""Commands that are not scheduled come before all others."""


class _Track:
    """One node's samples, written by obeying its commands in time order."""

    def __init__(self, present: bool) -> None:
        self.samples = array("d")
        self.time_s, self.x, self.y, self.present = 0.0, 0.0, 0.0, present
        self.arrival: tuple[float, float, float] | None = None

    def advance(self, time_s: float) -> None:
        """Records the present state, and moves on to a later time."""
        self.samples.fromlist([self.time_s, self.x, self.y, self.present])
        if self.arrival:
            arrival_s, x, y = self.arrival
            if arrival_s <= time_s:
                self.x, self.y, self.arrival = x, y, None
                if arrival_s < time_s:
                    self.samples.fromlist([arrival_s, x, y, self.present])
            else:
                share = (time_s - self.time_s) / (arrival_s - self.time_s)
                self.x += share * (x - self.x)
                self.y += share * (y - self.y)
        self.time_s = time_s

    def obey(self, time_s: float, verb: float, x: float, y: float, speed: float) -> None:
        if time_s > self.time_s:
            self.advance(time_s)
        if verb == _SETDEST:
            distance = math.hypot(x - self.x, y - self.y)
            self.arrival = (self.time_s + distance / speed, x, y) if speed and distance else None
        elif verb in (_ON, _OFF):
            self.present = verb == _ON
        else:
            if self.samples and self.samples[-4] < self.time_s:
                self.advance(self.time_s)  # The sample before a jump.
            self.arrival = None
            self.x, self.y = (x, self.y) if verb == _SET_X else (self.x, y)


def read_ns2(path: Path, activity: Path | None = None) -> Mobility:
    """Follows the commands as ns-2 does. A node whose first switch is ON does not exist before it."""
    commands: defaultdict[int, array[float]] = defaultdict(lambda: array("d"))
    for source in filter(None, (path, activity)):
        _parse(source, commands)
    if not commands:
        raise InputError(f"{path}: there are no nodes in this file")
    nodes = sorted(commands)
    tracks = [_follow(path, node, commands.pop(node)) for node in nodes]
    time_s, x_m, y_m, present = np.concatenate(tracks).reshape(-1, 4).T.copy()
    offsets = np.cumsum([0] + [len(track) // 4 for track in tracks])
    return Mobility(tuple(map(str, nodes)), offsets, time_s, x_m, y_m, present.astype(bool))


def _follow(path: Path, node: int, packed: "array[float]") -> "array[float]":
    commands = np.asarray(packed).reshape(-1, 5)
    columns = _, verbs, *_ = commands[commands[:, 0].argsort(kind="stable")].T.tolist()
    if _SET_X not in verbs or _SET_Y not in verbs:
        raise InputError(f"{path}: node {node} has no starting position (set X_ and set Y_)")
    track = _Track(present=next(filter({_ON, _OFF}.__contains__, verbs), _OFF) == _OFF)
    for time_s, verb, x, y, speed in zip(*columns, strict=True):
        track.obey(time_s, verb, x, y, speed)
    track.advance(math.inf)
    return track.samples


def _parse(path: Path, commands: Mapping[int, "array[float]"]) -> None:
    """Adds each node's commands to its array, end to end."""
    with open_lines(path) as lines:
        for number, line in enumerate(lines, 1):
            try:
                if found := _COMMAND.match(line.lower()):
                    time, node, words = found.groups()
                    if command := _command(time, words.split()):
                        commands[int(node)].fromlist(command)
                elif not _IRRELEVANT.match(line):
                    raise ValueError("this is not an ns-2 movement command")
            except ValueError as error:
                raise InputError(f"{path}, line {number}: {error}: {line.strip()[:80]!r}") from None


def _command(time: str | None, words: list[str]) -> list[float]:
    """Time, verb, x, y and speed, or nothing for a command that has no effect."""
    time_s = _UNSCHEDULED if time is None else finite(time)
    if time is not None and time_s < 0:
        raise ValueError("the time is negative")
    match words:
        case ["setdest", x, y, speed]:
            if (speed_mps := finite(speed)) < 0:
                raise ValueError("the speed is negative")
            return [time_s if time else 0.0, _SETDEST, finite(x), finite(y), speed_mps]
        case ["set", "x_", x]:
            return [time_s, _SET_X, finite(x), 0, 0]
        case ["set", "y_", y]:
            return [time_s, _SET_Y, 0, finite(y), 0]
        case ["switch", "on"] | ["on" | "start"]:
            return [time_s, _ON, 0, 0, 0]
        case ["switch", "off"] | ["off" | "stop"]:
            return [time_s, _OFF, 0, 0, 0]
        case ["set", "z_", _] | ["random-motion", "0"]:
            return []
    raise ValueError("expected setdest X Y SPEED, set X_, set Y_, switch ON or switch OFF")
