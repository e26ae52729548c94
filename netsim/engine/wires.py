"""The wired backhaul: full-duplex wires between RSUs, each direction with a FIFO of its own."""

from collections import deque
from collections.abc import Callable
from textwrap import shorten

import numpy as np

from ..arrays import Bools
from ..errors import InputError
from ..units import to_ns
from .clock import Clock
from .settings import RsuSettings
from .tracer import Crossing


class Wires:
    def __init__(
        self, settings: RsuSettings, rsus: tuple[str, ...], first_rsu: int, queue_frames: int
    ) -> None:
        self.rate_bps = settings.wire_mbps * 1e6
        self.latency_ns = to_ns(settings.wire_latency_ms / 1e3)
        self._first_rsu, self._queue_frames = first_rsu, queue_frames
        self._numbers = {name: number for number, name in enumerate(rsus)}
        self.laid: Bools = ~np.eye(len(rsus), dtype=bool) & (settings.wires == "mesh")
        """Which RSUs have a wire between them, counting from the first RSU."""
        for ends in settings.wires if settings.wires != "mesh" else ():
            a, b = self.find(ends, "rsus.wires")
            self.laid[a, b] = self.laid[b, a] = True
        self.working = self.laid.copy()
        self._outages: dict[tuple[int, int], int] = {}
        self._backlogs: dict[tuple[int, int], deque[int]] = {}
        """When each queued frame will have been sent. A wire that goes down has its backlogs replaced."""

    def find(self, ends: tuple[str, str], key: str) -> tuple[int, int]:
        """Two RSUs' numbers, counting from the first RSU."""
        for name in ends:
            if name not in self._numbers:
                known = shorten(", ".join(self._numbers), 80) or "none"
                raise InputError(f"{key}: there is no RSU {name!r} (the RSUs are: {known})")
        if ends[0] == ends[1]:
            raise InputError(f"{key}: a wire cannot join {ends[0]} to itself")
        a, b = sorted(self._numbers[name] for name in ends)
        return a, b

    def switch(self, a: int, b: int, on: bool) -> None:
        """Begins or ends an outage of the wire between two RSUs, as `find` numbers them."""
        self._outages[a, b] = outages = self._outages.get((a, b), 0) + (-1 if on else 1)
        self.working[a, b] = self.working[b, a] = outages == 0
        if not on:
            a, b = a + self._first_rsu, b + self._first_rsu
            self._backlogs.pop((a, b), None)
            self._backlogs.pop((b, a), None)

    def joins(self, a: int, b: int) -> bool:
        """Whether two nodes have a working wire between them."""
        first = self._first_rsu
        return a >= first and b >= first and bool(self.working[a - first, b - first])

    def peers(self, node: int) -> list[int]:
        """The nodes at the far ends of an RSU's working wires."""
        return (np.flatnonzero(self.working[node - self._first_rsu]) + self._first_rsu).tolist()

    def send(self, clock: Clock, a: int, b: int, size: int, arrive: Callable[[Crossing, bool], None]) -> bool:
        """Queues a frame, or says that the queue is full. `arrive` hears whether the wire held."""
        now_ns, backlog = clock.now, self._backlogs.setdefault((a, b), deque())
        while backlog and backlog[0] <= now_ns:
            backlog.popleft()
        if len(backlog) >= self._queue_frames:
            return False
        start_ns = backlog[-1] if backlog else now_ns
        backlog.append(start_ns + max(to_ns(8 * size / self.rate_bps), 1))
        crossing = Crossing(now_ns, start_ns, start_ns, 1, np.nan)
        clock.at(
            backlog[-1] + self.latency_ns, lambda: arrive(crossing, self._backlogs.get((a, b)) is backlog)
        )
        return True
