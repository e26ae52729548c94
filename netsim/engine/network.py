"""Carries packets and messages between protocols, over the link and the wires, and keeps the ledger."""

import copy
import operator
from collections import OrderedDict, defaultdict
from functools import partial
from random import Random
from typing import TYPE_CHECKING, Any

from ..arrays import Records
from ..errors import ContractError
from ..kernels import direct
from ..links.core import ACKNOWLEDGED, BROADCAST_DONE, FAILED, RECEIVED
from ..links.link import Link
from ..links.neighbours import look
from ..links.queues import BROADCAST, CONTROL, DATA
from ..mobility.motion import state_at
from ..mobility.tracks import Mobility
from ..traffic.offered import MAX_BYTES
from .clock import Clock, Timer
from .graph import all_links, connectivity
from .ledger import Ledger
from .neighbours import Neighbour
from .packet import IP_UDP_BYTES, Packet, Sized
from .protocol import Protocol
from .tracer import V2I_DOWN, V2I_UP, V2V, WIRE, Crossing, Tracer
from .wires import Wires

if TYPE_CHECKING:
    import networkx as nx

Frame = tuple[Protocol, int, Packet | None, Any, str, int]
"""A frame under way: sender, receiver, data packet, its header or else the message, why, and when queued."""


class Network:
    def __init__(
        self,
        tracks: Mobility,
        vehicles: int,
        link: Link,
        wires: Wires,
        ledger: Ledger,
        random: Random,
        tracer: Tracer | None,
    ) -> None:
        self.tracks, self.vehicles, self.link, self.wires = tracks, vehicles, link, wires
        self.ledger, self.random, self.tracer = ledger, random, tracer
        self.clock = Clock()
        self.protocols: list[Protocol | None] = [None] * len(tracks)
        """None for a node that does not exist at present."""
        # A plain dict finds its oldest key ever more slowly as keys are removed from its front.
        self.buffers: list[dict[Packet, tuple[int, Timer]]] = [OrderedDict() for _ in range(len(tracks))]
        """The packets that each node holds, with when it began to and the timer that ends it."""
        self.undecided: dict[Packet, Protocol] = {}
        """Packets in a protocol's hands. It is empty between events."""
        self.counters: dict[str, float] = defaultdict(int)
        self.shared: dict[type, Any] = {}
        """Working space that all nodes' instances of a class share, so that it is built once a run."""
        self.messages = 0
        self._hops = self._serial = 0
        self._frames: dict[int, Frame] = {}
        self._core, self._motion = link.core, link.core.channel.motion
        self._state_at = direct(state_at, self._motion, 0, 0)

    def state_of(self, node: int) -> tuple[float, float, float, float]:
        """A node's present x, y and velocity."""
        if not 0 <= node < len(self.protocols):
            raise ContractError(f"there is no node {node}")
        return self._state_at(self._motion, node, self.clock._now)

    def look(self, node: int) -> int:
        return look(self._core.tables, node, self.clock._now)

    def graph(self) -> "nx.DiGraph[int]":
        return connectivity(self)

    def links(self) -> Records:
        return all_links(self)

    def close(self) -> None:
        """Lets go of everything that leads back here."""
        self.tracer = None
        for holder in self.protocols, self.buffers, self.shared, self._frames:
            holder.clear()

    def radio_type(self, sender: int, receiver: int) -> int:
        return V2I_DOWN if sender >= self.vehicles else V2I_UP if receiver >= self.vehicles else V2V

    # Down from a protocol.

    def address(self, protocol: Protocol, to: int | Neighbour) -> int:
        """The number of the node that a protocol means, checked before any kernel sees it."""
        try:
            node = to.id if type(to) is Neighbour else operator.index(to)  # type: ignore[arg-type]
        except TypeError:
            raise ContractError(f"the next hop must be a Neighbour or a node's number, not {to!r}") from None
        if not 0 <= node < len(self.protocols) or node == protocol.node.id:
            raise ContractError(f"the next hop must be another node, not {node}")
        return node

    def claim(self, protocol: Protocol, packet: Packet) -> None:
        """Takes a packet out of a protocol's hands or buffer."""
        if self.undecided.pop(packet, None) is None:
            held = self.buffers[protocol.node.id].pop(packet, None)
            if held is None:
                raise ContractError(
                    f"{packet} has already been forwarded, dropped or delivered: decide once on each packet,"
                    " and check that one you put aside is still in held()"
                )
            packet.waited_ns += self.clock._now - held[0]
            held[1].cancel()

    def copy(self, protocol: Protocol, packet: Packet) -> Packet:
        held = self.buffers[protocol.node.id].get(packet)
        if held is None and packet not in self.undecided:
            raise ContractError(f"{packet} has gone: copy it before you forward or drop it")
        twin = copy.copy(packet)
        twin.waited_ns += self.clock._now - held[0] if held else 0
        self.ledger.extra_copies[packet.id] += 1
        self.undecided[twin] = protocol
        return twin

    def discard(self, packet: Packet, node: int, reason: str) -> None:
        self.ledger.drop(packet, node, reason, self.clock._now)
        if self.tracer:
            self.tracer.drop(packet, node, reason)

    def hold(self, protocol: Protocol, packet: Packet) -> None:
        buffer, options = self.buffers[protocol.node.id], protocol.options
        self.claim(protocol, packet)
        if len(buffer) >= options.buffer_packets:
            protocol.drop(next(iter(buffer)), "buffer_full")
        left_s = max(options.buffer_s - (packet.waited_ns - packet.waited_before_ns) / 1e9, 0)
        buffer[packet] = self.clock._now, protocol.after(left_s, protocol.drop, packet, "buffer_timeout")

    def release(self, protocol: Protocol, packet: Packet) -> Packet:
        """Moves a packet from a protocol's buffer into its hands."""
        self.claim(protocol, packet)
        self.undecided[packet] = protocol
        return packet

    def forward(self, protocol: Protocol, packet: Packet, to: int, why: str, header: Sized | None) -> None:
        if self.undecided.pop(packet, None) is None:  # The usual case needs no call.
            self.claim(protocol, packet)
        node, now_ns = protocol.node.id, self.clock._now
        here_ns = now_ns - packet.arrived_ns
        if here_ns and here_ns - (packet.waited_ns - packet.waited_before_ns) > self._core.lifetime_ns:
            # It has been queued here before. Rerouting must not keep it alive for ever.
            self.discard(packet, node, "queue_timeout")
            return
        if header is None:
            header = packet.header
        size = packet.bytes if header is None else packet.bytes + _size_of(header)
        if not self._queue((protocol, to, packet, header, why, now_ns), node, DATA, size, packet.id):
            self.discard(packet, node, "queue_full")

    def send(self, protocol: Protocol, message: Sized, to: int) -> None:
        node, size = protocol.node.id, _size_of(message)
        if self.tracer:
            self.tracer.control(node, to, message, self.wires.joins(node, to))
        self.messages += 1
        frame = protocol, to, None, message, "", self.clock._now
        self._queue(frame, node, CONTROL, size, self.messages - 1)

    def _queue(self, frame: Frame, node: int, kind: int, size: int, item: int) -> bool:
        to, link = frame[1], self.link
        size += IP_UDP_BYTES
        if node >= self.vehicles:
            if self.wires.joins(node, to):
                return self.wires.send(self.clock, node, to, size, partial(self._cross_wire, frame, to))
            for peer in self.wires.peers(node) if to == BROADCAST else ():
                sent = self.wires.send(self.clock, node, peer, size, partial(self._cross_wire, frame, peer))
                if sent and kind == DATA:
                    self.ledger.extra_copies[item] += 1
        queued = (link.queue_lengths if kind == DATA else link.control_lengths)[node]
        if queued >= link.queue_frames:
            return False
        self._serial += 1
        self._frames[self._serial] = frame
        now_ns = frame[5]
        if not queued:  # Only a frame at the head of its queue gives the link a new deadline.
            link.next_ns = now_ns
        link.enqueue(
            link.core if kind == DATA else link.control, node, to, kind, size, self._serial, item, now_ns
        )
        return True

    def recall(self, protocol: Protocol, neighbour: int) -> list[Packet]:
        packets = self._withdraw(protocol.node.id, self.address(protocol, neighbour))
        self.undecided.update(dict.fromkeys(packets, protocol))
        return packets

    def _withdraw(self, node: int, receiver: int) -> list[Packet]:
        frames = map(self._frames.pop, self.link.withdraw(node, receiver, self.clock._now))
        return [frame[2] for frame in frames if frame[2] is not None]

    def evict(self, protocol: Protocol) -> None:
        """Drops what a node that leaves has buffered or queued."""
        for packet in protocol.held():
            protocol.drop(packet, "node_left")
        for packet in self._withdraw(protocol.node.id, BROADCAST):
            self.discard(packet, protocol.node.id, "node_left")

    # Up to a protocol.

    def originate(self, packet: Packet) -> None:
        self.ledger.sent += 1
        protocol = self.protocols[packet.src]
        if protocol is None:
            self.discard(packet, packet.src, "node_left")
        else:
            self.undecided[packet] = protocol
            protocol.route(packet)

    def take_reports(self, count: int) -> None:
        """Acts on what the link has just reported."""
        reports = self._core.reports
        for row in range(count):
            what, serial, listeners, attempts, first_ns, sent_ns, sinr, received = reports.item(row)
            frame = self._frames[serial] if what == RECEIVED else self._frames.pop(serial)
            sender, to, packet, content, _, queued_ns = frame
            if what == RECEIVED:
                crossing = queued_ns, first_ns, sent_ns, attempts, sinr
                self._arrive(frame, to, self.radio_type(sender.node.id, to), crossing)
            elif what == ACKNOWLEDGED:
                if sender.node.alive:
                    sender.acknowledged(to, packet, attempts)
            elif what == BROADCAST_DONE and packet is None:
                protocols, source = self.protocols, sender.node.id
                for node in self._core.listeners[:listeners].tolist():
                    protocols[node].receive(content, source)
            elif what == BROADCAST_DONE:
                self._spread(frame, listeners, (queued_ns, first_ns, sent_ns, attempts))
            elif what == FAILED:
                self._fail(frame, attempts, received)
            elif packet is not None and not received:
                self._lose(sender, packet, "queue_timeout")

    def _lose(self, sender: Protocol, packet: Packet, reason: str) -> None:
        """Drops a packet that the link has lost, for `reason` unless its sender has left meanwhile."""
        self.discard(packet, sender.node.id, reason if sender.node.alive else "node_left")

    def _spread(self, frame: Frame, listeners: int, times: tuple[int, int, int, int]) -> None:
        """Gives every listener a copy of a flooded packet."""
        node, packet = frame[0].node.id, frame[2]
        assert packet is not None
        if not listeners:
            self._lose(frame[0], packet, "unheard")
            return
        self.ledger.extra_copies[packet.id] += listeners - 1
        heard = zip(
            self._core.listeners[:listeners].tolist(),
            self._core.listener_sinr[:listeners].tolist(),
            strict=True,
        )
        for receiver, sinr in heard:
            self._arrive(frame, receiver, self.radio_type(node, receiver), (*times, sinr))

    def _cross_wire(self, frame: Frame, receiver: int, crossing: Crossing, wire_held: bool) -> None:
        sender, to, packet = frame[:3]
        if wire_held and sender.node.alive and self.protocols[receiver]:
            self._arrive(frame, receiver, WIRE, crossing)
            if to != BROADCAST:
                sender.acknowledged(to, packet, 1)
        elif to != BROADCAST:
            self._fail(frame, 1, received=False)
        elif packet is not None:
            self._lose(sender, packet, "unheard")

    def _fail(self, frame: Frame, attempts: int, received: bool) -> None:
        sender, to, packet = frame[:3]
        if not sender.node.alive:
            if packet is not None and not received:
                self.discard(packet, sender.node.id, "node_left")
            return
        if self.tracer:
            self.tracer.link_break(sender.node.id, to, packet, attempts)
        if packet is not None:
            # If only the ACKs were lost, both ends now have it.
            self.ledger.extra_copies[packet.id] += received
            self.undecided[packet] = sender
        sender.link_failed(to, packet)

    def _arrive(
        self, frame: Frame, node: int, link_type: int, crossing: tuple[int, int, int, int, float]
    ) -> None:
        sender, _, sent, content, why, _ = frame
        protocol, previous = self.protocols[node], sender.node.id
        assert protocol is not None
        if sent is None:
            protocol.receive(content, previous)
            return
        packet = Packet(sent.id, sent.src, sent.dst, sent.bytes, sent.created_ns)
        packet.header, packet.previous, packet.arrived_ns = content, previous, self.clock._now
        packet.waited_ns = packet.waited_before_ns = sent.waited_ns
        packet.hops, packet.hop_id = sent.hops + 1, self._hops
        packet.v2i_hops = sent.v2i_hops + (V2V < link_type < WIRE)
        packet.wire_hops = sent.wire_hops + (link_type == WIRE)
        self._hops += 1
        if self.tracer:
            self.tracer.hop(sent, previous, node, link_type, why, Crossing(*crossing))
        if node == packet.dst:
            self.ledger.deliver(packet, packet.arrived_ns)
            protocol.delivered(packet)
        elif packet.hops >= protocol.options.hop_limit:
            self.discard(packet, node, "hop_limit")
        else:
            self.undecided[packet] = protocol
            protocol.route(packet)


def _size_of(content: Sized) -> int:
    size = getattr(content, "size_bytes", None)
    if type(size) is not int or not 0 <= size <= MAX_BYTES:
        raise ContractError(
            f"a {type(content).__name__} needs size_bytes: its size on the air, a whole number"
            f" up to {MAX_BYTES:,}"
        )
    return size
