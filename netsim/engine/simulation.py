"""One run: one world, one protocol and one seed."""

import itertools
from collections.abc import Iterator
from random import Random
from typing import NamedTuple

import numpy as np

from ..errors import ContractError
from ..links.link import World
from ..links.models import make_link
from ..mobility.motion import make_motion
from ..radio.buildings import index_walls
from ..streams import Stream, stream
from ..traffic.offered import Offered
from ..units import NEVER, to_ns
from .blame import blame, breach
from .ledger import Columns, Ledger, share_of
from .network import Network
from .node import Node
from .packet import Packet
from .protocol import Protocol
from .settings import NetworkSettings
from .stage import Stage, build_stage
from .tracer import Tracer

_MOST_EVENTS_AT_ONCE = 100_000
"""Beyond 20 a node. After so many, those still due may run, and so many again. More at once is a loop."""
_NO_PACKET = Packet(-1, -1, -1, 0, NEVER)
"""What follows the last."""


class Outcome(NamedTuple):
    metrics: dict[str, float]
    """The routing columns of `runs.csv`, then the protocol's counters."""
    packets: Columns


class Simulation:
    """Call `run`, or else `advance` as often as you like and then `finish`."""

    def __init__(
        self,
        settings: NetworkSettings,
        protocol: type[Protocol],
        options: Protocol.Options | None = None,
        seed: int = 1,
        tracer: Tracer | None = None,
        stage: Stage | None = None,
    ) -> None:
        self.settings, self.seed = settings, seed
        self.protocol, self.options = protocol, options or protocol.Options()
        self.stage = stage = stage or build_stage(settings, seed)
        world = World(
            motion=make_motion(stage.tracks),
            vehicles=stage.vehicles,
            buildings=index_walls(
                stage.walls, settings.buildings.wall_db, settings.buildings.inside_db_per_m
            ),
            wired=stage.wires.working,
            hello=protocol._hello(self.options, settings.link),
            beacons=settings.beacons,
            seed=seed,
            traced=tracer is not None,
        )
        self.link = make_link(settings.link, world)
        random = Random(int(stream(seed, Stream.PROTOCOL).integers(2**62)))
        self.network = Network(
            stage.tracks, stage.vehicles, self.link, stage.wires, Ledger(stage.offered), random, tracer
        )
        self.clock = self.network.clock
        self._paused = False
        self._absences = [1] * len(stage.tracks)
        self._plan_presence()
        self._unsent = _packets(stage.offered)
        self._next_packet = next(self._unsent)
        if tracer:
            tracer.start(self)

    def run(self) -> Outcome:
        while not self.advance():
            pass
        return self.finish()

    def advance(self, until_s: float | None = None) -> bool:
        """Runs up to a time, by default the end. Returns False if `pause` stopped it before that."""
        try:
            return self._step_until(to_ns(self.stage.duration_s if until_s is None else until_s))
        except Exception as error:
            if blamed := blame(error):
                raise blamed from error
            raise

    def pause(self) -> None:
        """Makes `advance` return after the present event."""
        self._paused = True

    def switch(self, node: int, on: bool) -> None:
        """Ends or begins one reason for a node not to exist. It exists while there is none."""
        self._absences[node] += -1 if on else 1
        network = self.network
        if on and self._absences[node] == 0:
            self.link.switch(node, True, self.clock.now)
            network.protocols[node] = protocol = self.protocol(network, Node(network, node), self.options)
            protocol.start()
        elif not on and (leaver := network.protocols[node]):
            network.evict(leaver)
            leaver.node.alive, network.protocols[node] = False, None
            self.link.switch(node, False, self.clock.now)

    def finish(self) -> Outcome:
        network, core = self.network, self.link.core
        if network.tracer:
            self._flush_log()
            network.tracer.finish()
        metrics, counts, safety = network.ledger.metrics(), core.counts[0], core.safety.totals[0]
        metrics |= {
            "control_tx": network.messages + int(counts["hellos"]),
            "mac_frames": int(counts["frames"]),
            "v2i_share": metrics.pop("v2i_share"),
            "beacon_pdr": share_of(int(safety["heard"]), int(safety["pairs"])),
        }
        metrics |= self.link.metrics()
        metrics |= {f"count_{name}": value for name, value in sorted(network.counters.items())}
        return Outcome(metrics, network.ledger.columns(self.stage.tracks.names))

    def close(self) -> None:
        """Ends the run for good, and undoes the cycles that would keep its arrays until a full collection."""
        self.clock.clear()
        self.network.close()
        self._unsent, self._next_packet = iter(()), _NO_PACKET

    def _step_until(self, end_ns: int) -> bool:
        """Lets the link work up to the next event or new packet, and acts at once on what it reports."""
        clock, link, network = self.clock, self.link, self.network
        peek, step, undecided = clock.peek, clock.step, network.undecided
        patience = _MOST_EVENTS_AT_ONCE + 20 * len(self._absences)
        events_at_once, crowded_ns, self._paused = 0, -1, False
        while not self._paused:
            next_ns: int = peek()  # type: ignore[assignment]
            packet = self._next_packet
            if is_packet_first := packet.created_ns < next_ns:
                next_ns = packet.created_ns
            if next_ns > end_ns:
                next_ns = end_ns
            reports = 0
            if link.next_ns < next_ns:
                reports, report_ns, link.next_ns = link.advance(next_ns)
                if reports:
                    next_ns = report_ns
                elif link.next_ns < next_ns:
                    self._flush_log()
                    continue
            if next_ns == end_ns:
                clock.skip_to(end_ns)
                return True
            events_at_once = events_at_once + 1 if next_ns == clock._now else 0
            if reports:
                clock._now = next_ns
                network.take_reports(reports)
            elif is_packet_first:
                clock._now = next_ns
                while packet.created_ns == next_ns:
                    network.originate(packet)
                    packet = self._next_packet = next(self._unsent)
            else:
                step()
            if undecided or events_at_once > patience:
                if undecided or crowded_ns == next_ns:
                    raise self._broken_contract()
                events_at_once, crowded_ns = -clock.count_due(), next_ns
        return False

    def _broken_contract(self) -> ContractError:
        for packet, protocol in self.network.undecided.items():
            return breach(
                protocol, f"{packet} was left undecided: forward, flood, hold or drop it on every path"
            )
        return ContractError(
            f"{self.protocol.__name__} at {self.clock.now / 1e9:.6f} s: time stands still."
            " A timer keeps setting another with no delay: give it a delay above 0"
        )

    def _flush_log(self) -> None:
        core = self.link.core
        assert self.network.tracer
        self.network.tracer.frames(core.log[: core.counts["logged"][0]])
        core.counts["logged"] = 0

    def _plan_presence(self) -> None:
        clock, stage = self.clock, self.stage
        for outage in stage.outages:
            switch = self.switch if len(outage.ends) == 1 else stage.wires.switch
            for time_s, on in ((outage.down_s, False), (outage.up_s, True)):
                if time_s is not None:
                    clock.at(to_ns(time_s), switch, *outage.ends, on)
        for node, enter_s, exit_s in zip(
            *(column.tolist() for column in stage.tracks.lifetimes), strict=True
        ):
            if enter_s < stage.duration_s and exit_s > 0:
                clock.at(to_ns(max(enter_s, 0)), self.switch, node, True)
                if exit_s < stage.duration_s:
                    clock.at(to_ns(exit_s), self.switch, node, False)


def _packets(offered: Offered) -> Iterator[Packet]:
    """Each packet is made only when it is asked for."""
    columns = (
        np.ascontiguousarray(column).data
        for column in (offered.src, offered.dst, offered.bytes, offered.time_ns)
    )
    return itertools.chain(map(Packet, itertools.count(), *columns), [_NO_PACKET])
